"""The pieces under every compiled step."""

from hebbsim.compiled.kernel import Kernel
from hebbsim.compiled.record import arrays_of, make_record
from hebbsim.compiled.view import view


def test_an_empty_nested_record_compiles_and_stores_nothing():
    """A rule with no parameter and no state has one, and so has a body with no constants."""

    def count(record):
        view(record.empty)
        record.total += 1

    record = make_record({"empty": {}, "total": 0})
    Kernel(count, record).run()
    assert arrays_of(record) == {"total": 1}
