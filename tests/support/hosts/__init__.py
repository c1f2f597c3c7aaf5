"""The same scenes in every engine. To look at them: `PYTHONPATH=tests python -m support.hosts ENGINE FOLDER`"""
