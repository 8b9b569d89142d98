from dysgrade.archive.files import read_json, write_bytes


def test_the_audit_compares_new_predictions_with_a_network_that_has_no_index(project):
    table = (project.results / "predictions" / "fusion.csv").read_bytes()
    write_bytes(project.results / "network" / "predictions" / "gated_fusion.csv", table)
    assert project.run(stages=[8]) == 0
    audit = read_json(project.results / "audit.json")
    network, fusion = (
        [pair["difference"] for pair in audit["paired"] if pair["b"] == rival]
        for rival in ("gated_fusion", "fusion")
    )
    assert network and network == fusion
    assert any("the gated-fusion network" in finding for finding in audit["findings"])
