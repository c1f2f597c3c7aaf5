"""A small BVH file."""

BVH = """HIERARCHY
ROOT Hips
{
  OFFSET 1.0 2.0 3.0
  CHANNELS 6 Xposition Yposition Zposition Zrotation Xrotation Yrotation
  JOINT Left Knee
  {
    OFFSET 0.0 -4.5 0.0
    CHANNELS 3 Xrotation Yrotation Zrotation
    End Site
    {
      OFFSET 0.0 -4.0 0.0
    }
  }
}
MOTION
Frames: 3
Frame Time: 0.5
0.0 9.0 0.0 0.0 0.0 0.0 0.0 0.0 0.0
0.0 9.0 2.5 90.0 0.0 0.0 0.0 0.0 0.0
0.0 9.0 5.0 0.0 0.0 0.0 90.0 0.0 90.0
"""
# Of Hips, Left Knee and the end site, at each frame.
POSITIONS = [
    [(0, 9, 0), (0, 4.5, 0), (0, 0.5, 0)],
    [(0, 9, 2.5), (4.5, 9, 2.5), (8.5, 9, 2.5)],
    [(0, 9, 5), (0, 4.5, 5), (4, 4.5, 5)],
]
