from core.orders.erasing import any_word_of


def test_an_address_without_its_domain_goes_whole():
    theirs = any_word_of("zoe.quill@example.com", ["Zoe Quillfeather"])
    assert theirs.sub("", "pp-zoe.quill%40example.com, quills") == "pp-%40example.com, quills"
