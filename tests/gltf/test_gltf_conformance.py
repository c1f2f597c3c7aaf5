import pytest
from support import reference_pose as reference
from support.importing import need_decoders
from support.shared import conformance_model, conformance_names, expected_poses

import gambol


@pytest.mark.parametrize("name", conformance_names())
def test_the_loaded_data_gives_the_reference_poses(name):
    if "Draco" in name or "Meshopt" in name:
        need_decoders()
    expected = expected_poses(name)
    model = gambol.load_model(conformance_model(name))
    assert [(clip.name, clip.duration) for clip in (model.clips[each["index"]] for each in expected["animations"])] == [
        (each["name"] or "", pytest.approx(each["duration"])) for each in expected["animations"]
    ]
    assert reference.worst_conformance_error(model, expected) < reference.conformance_tolerance(expected)
