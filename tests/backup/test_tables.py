import pytest
from django.apps import apps
from django.conf import settings

from backup.export.tables import BY_MODEL, NOT_EXPORTED, TABLES
from backup.schema import APPS

MODELS = [
    model
    for model in apps.get_models(include_auto_created=True)
    if model._meta.app_label in APPS and not model._meta.proxy
]


def test_every_app_of_prism_that_has_models_is_backed_up():
    ours = {*settings.INSTALLED_APPS[settings.INSTALLED_APPS.index("prism_core") :]}
    assert {model._meta.app_label for model in apps.get_models()} & ours == set(APPS)


@pytest.mark.parametrize("model", MODELS, ids=lambda model: model._meta.label)
def test_every_model_and_field_is_exported_or_left_out_on_purpose(model):
    assert (model in BY_MODEL) != (model._meta.label in NOT_EXPORTED), "See export/tables.py."
    if table := BY_MODEL.get(model):
        assert {*table.fields, *table.omitted} == {field.name for field in model._meta.fields}


def test_a_table_comes_after_those_that_it_refers_to():
    for position, table in enumerate(TABLES):
        targets = {BY_MODEL.get(field.related_model) for field in table.fields.values()} - {None}
        assert targets <= set(TABLES[: position + 1]), table.name
