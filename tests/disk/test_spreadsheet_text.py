import re

from hypothesis import given
from hypothesis import strategies as st

from cluedin_steward.columns.frames import text_array
from cluedin_steward.disk.spreadsheet_text import defuse, restore


def test_formulas_get_an_apostrophe():
    formulas = ["=1+1", "+45 1234", "-2", "@SUM(A1)", "\tx", "\rx", " =1", "＝1", "'=1"]
    assert defuse(text_array(formulas)).to_pylist() == ["'" + formula for formula in formulas]


def test_other_text_is_left_alone():
    plain = ["Ann", "'t Hart", "a=b", "", None]
    assert defuse(text_array(plain)).to_pylist() == plain
    assert restore(text_array(plain)).to_pylist() == plain


@given(st.lists(st.none() | st.text("'=+-@ \t\r\n\f\vé－＝＋＠a", max_size=3), max_size=20))
def test_the_first_byte_rules_out_no_formula(values):
    is_formula = re.compile(r"'*(?:[\t\r]|[ \t\r\n\f]*[-=+@－＝＋＠])").match
    expected = [f"'{value}" if value and is_formula(value) else value for value in values]
    assert defuse(text_array(["=", *values])[1:]).to_pylist() == expected


@given(st.lists(st.none() | st.text("'=+-@ \t\r\né＝a")))
def test_restore_undoes_defuse(values):
    assert restore(defuse(text_array(values))).to_pylist() == values
