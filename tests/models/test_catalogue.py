import pytest

from dysgrade.errors import UserError
from dysgrade.models.catalogue import methods_of
from dysgrade.studies.loading import built_in_studies, load_study


@pytest.mark.parametrize("name", built_in_studies())
def test_a_built_in_study_gets_the_majority_and_its_models(name):
    study = load_study(name)
    assert [method.entry.name for method in methods_of(study)] == ["majority", *study.models]


@pytest.mark.parametrize(
    ("study", "change", "message"),
    [
        ("words", 'models=["hyb_dysnet"]', "hyb_dysnet cannot grade prompts"),
        ("vowels", 'models=["fusion"]', "fusion cannot grade vowels"),
        ("words", 'models=["fusoin"]', "'fusoin' is not one of fusion, "),
        ("words", "headline=best", "Setting 'headline': 'best' is not one of"),
    ],
)
def test_a_model_that_cannot_be_run_is_named(study, change, message):
    with pytest.raises(UserError, match=message):
        methods_of(load_study(study, [change]))
