import config_reference
import list_untested_keys


def test_schemas_and_config_reference_are_current():
    for path, expected_text in config_reference.render_files().items():
        assert path.read_text() == expected_text, "run scripts/config_reference.py"


def test_every_config_key_has_effect_test():
    assert list_untested_keys.list_config_keys() - list_untested_keys.list_marked_keys() == set()
