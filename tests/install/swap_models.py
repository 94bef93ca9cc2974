"""Save the models in every way, or open those that another environment saved. Either way, record their answers.

`python swap_models.py save|open FOLDER ANSWERS.json`, beside `saved_models.py`.
"""

import json
import pickle
import sys
import warnings
from pathlib import Path

import joblib
from saved_models import answers, portable_models, table

DUMPS = {
    "pickle": pickle.dump,
    "highest_protocol": lambda model, file: pickle.dump(model, file, pickle.HIGHEST_PROTOCOL),
    "joblib": joblib.dump,
}


def save_all(folder):
    fitted, models = portable_models(), {}
    for name in fitted:
        for way, dump in DUMPS.items():
            with open(folder / f"{name}.{way}", "xb") as file:
                dump(fitted[name], file)
            models[f"{name}.{way}"] = fitted[name]
    return models


def open_model(path):
    with warnings.catch_warnings(action="error"):
        return joblib.load(path) if path.suffix == ".joblib" else pickle.loads(path.read_bytes())


def open_all(folder):
    return {path.name: open_model(path) for path in folder.iterdir()}


if __name__ == "__main__":
    action, folder, record = sys.argv[1:]
    models = {"save": save_all, "open": open_all}[action](Path(folder))
    Path(record).write_text(json.dumps({name: answers(model, *table()) for name, model in models.items()}))
