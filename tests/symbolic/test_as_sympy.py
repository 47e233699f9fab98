"""A size works as a sympy expression does."""

import copy
import operator
import pickle

import pytest
import sympy

from shapeinfer.rules import Abstract
from shapeinfer.symbolic import dims
from shapeinfer.symbolic.parsing import parse_size
from tests.command import ATTENTION, finish, start

m, n, unnamed, x = dims.symbol("m"), dims.symbol("n"), dims.symbol(None), sympy.Symbol("x")
SYMBOLS = {"m": m, "n": n, "u": unnamed}
POINTS = [{"m": 2, "n": 7, "u": 3}, {"m": 5, "n": 1, "u": 4}, {"m": 3, "n": 3, "u": 0}]
TEXTS = [
    "n", "u", "2*n*m + 1", "n*n - u//2", "(n + 1)//2", "n//m", "n % 4", "n % m", "max(n, m)",
    "min(n, 4)*m", "n == m", "n < m", "n > 2 and m != 3", "n//2 if n > m else m + 1",
    "m if m != 1 else n",
]  # fmt: skip


@pytest.fixture(params=TEXTS)
def text(request):
    return request.param


@pytest.fixture
def size(text):
    if text == TEXTS[-1]:
        return dims.broadcast(m, n)
    return parse_size(text, SYMBOLS.__getitem__)


def runs(text):
    """Values for the symbols, with what Python makes of the text."""
    for point in POINTS:
        yield {SYMBOLS[name]: value for name, value in point.items()}, int(eval(text, {}, point))


def test_substitution(size, text):
    for values, expected in runs(text):
        assert size.subs(values) == size.xreplace(values) == expected
        assert size.subs({str(symbol): value for symbol, value in values.items()}) == expected
        assert size.subs({sympy.Symbol(str(s)): value for s, value in values.items()}) == expected
        assert size.subs(n, x).subs(x, values[n]).subs(values) == expected
        assert size.xreplace({n: x}).xreplace({x: values[n], **values}) == expected
        assert float(size.evalf(subs=values)) == expected
        assert float(size.evalf().subs(values)) == pytest.approx(expected)


@pytest.mark.parametrize("modules", ["math", "numpy", "mpmath", "sympy"])
def test_lambdify(size, text, modules):
    function = sympy.lambdify(list(SYMBOLS.values()), size, modules)
    for values, expected in runs(text):
        assert function(*values.values()) == expected


def test_the_tree(size):
    parts = list(sympy.preorder_traversal(size))
    for part in parts:
        assert isinstance(part, sympy.Expr)
        assert not part.args or part.func(*part.args) == part
    leaves = {part for part in parts if isinstance(part, sympy.Symbol)}
    assert leaves == size.free_symbols == size.atoms(sympy.Symbol) == size.doit().free_symbols
    assert size.has(n) == (n in leaves) and not size.is_number


def test_func_builds_the_same_operation_on_other_arguments(size, text):
    def rebuilt(part, values):
        if not part.args:
            return values.get(part, part)
        return part.func(*(rebuilt(each, values) for each in part.args))

    for values, expected in runs(text):
        assert rebuilt(size, values) == expected
        assert rebuilt(size, {n: x}).subs({x: values[n], **values}) == expected


@pytest.mark.parametrize(
    "rewrite", [sympy.simplify, sympy.expand, sympy.factor, sympy.cancel, sympy.together]
)
def test_rewriting_keeps_the_value(size, text, rewrite):
    alone, mixed = rewrite(size), rewrite((size + x) * x)
    for values, expected in runs(text):
        assert alone.subs(values) == dims.substitute(dims.as_size(alone), values) == expected
        assert mixed.subs(values).subs(x, 2) == (expected + 2) * 2


@pytest.mark.parametrize(
    "combine",
    [
        *(operator.add, operator.sub, operator.mul, operator.floordiv, operator.mod),
        *(operator.truediv, operator.pow, operator.lt, operator.ge),
        *(sympy.Add, sympy.Mul, sympy.Max, sympy.Min, sympy.Eq),
    ],
)
def test_mixing_with_stock_symbols(size, text, combine):
    left, right, three = combine(size, x), combine(x, size), sympy.Integer(3)
    assert left.free_symbols == size.free_symbols | {x}
    for values, expected in runs(text):
        assert left.subs(values).subs(x, 3) == combine(sympy.Integer(expected), three)
        if expected:
            assert right.subs(values).subs(x, 3) == combine(three, sympy.Integer(expected))


def test_printing_and_copying(size, text):
    assert sympy.latex(size) == sympy.latex(size.doit())
    assert sympy.pretty(size) == sympy.pretty(size.doit())
    assert copy.copy(size) is copy.deepcopy(size) is pickle.loads(pickle.dumps(size)) is size
    assert pickle.loads(pickle.dumps(size * x)) == copy.deepcopy(size * x) == size * x
    names = {str(symbol): symbol for symbol in SYMBOLS.values()}
    for values, expected in runs(text):
        point = {name: values[symbol] for name, symbol in names.items()}
        assert sympy.sympify(sympy.srepr(size)).subs(point) == expected
        assert sympy.sympify(str(sympy.Mul(x, size))).subs(point) == expected * x


def test_two_symbols_of_one_name_stay_apart():
    other = dims.symbol("n")
    assert (n * x - other * x).subs({n: 3, other: 1}) == 2 * x


def test_the_way_back_from_the_stock_form():
    assert dims.as_size(sympy.factor(n * n + n)) is n * n + n
    assert dims.as_size(sympy.ceiling(n.doit() / 2)) is (n + 1) // 2
    assert dims.as_size(sympy.Min(n, m)) is dims.minimum(n, m)
    for no_size in (n.doit() / 2, n + x, sympy.sqrt(n)):
        with pytest.raises(TypeError, match="is no size"):
            dims.as_size(no_size)


def test_a_rule_may_give_what_sympy_made_of_a_size(tmp_path):
    rules = tmp_path / "rules.py"
    rules.write_text("""import sympy
from shapeinfer.rules import rule

@rule("aten.softmax.int")
def softmax(cx, self):
    return self.with_shape([sympy.simplify(size) for size in self.shape])
""")
    with_rules = finish(start("refine", ATTENTION, "--rules", rules))
    assert with_rules == finish(start("refine", ATTENTION))


def test_solving_and_calculus():
    assert sympy.solve(sympy.Eq(2 * n, 6), n) == [3]
    assert sympy.degree(n * n + 1, n) == (2 * n + 1).coeff(n) == 2
    assert (n * n * m).diff(n).subs({n: 3, m: 5}) == 30
    assert sympy.solve(2 * n + 2 - x, x) == [(2 * n + 2).doit()]


@pytest.mark.parametrize(
    "mistake", ["bool(n)", "int(n)", "n < 2", "n < m", "n / 2", "n * 0.5", "n & 1", "~n", "1 << n"]
)
def test_what_would_be_a_mistake_in_a_rule_is_refused(mistake):
    with pytest.raises(TypeError):
        eval(mistake)


def test_subs_and_latex():
    size = (n + 1) // 2 + m
    assert size.subs({n: 7, m: 1}) == size.subs({"n": 7, "m": 1}) == 5
    assert size.subs(n, 2 * m) is 2 * m
    assert (n - m).subs({n: m, m: n}, simultaneous=True) is m - n
    assert (2 * n).subs(n, x) == 2 * x
    assert sympy.latex(n // 2) == r"\left\lfloor{\frac{n}{2}}\right\rfloor"


def test_a_rule_may_return_a_stock_expression_as_a_number():
    assert Abstract.from_python(sympy.factor(n * n + n)).value is n * n + n


@pytest.mark.parametrize("side", ["n//m", "n % m", "max(n//m, 2)", "(n//m if u > 1 else 5)"])
def test_a_side_that_is_not_taken_may_divide_by_zero(side):
    text = f"{side} if (u if n > 2 else m) > 0 else 7"
    stock = parse_size(text, SYMBOLS.__getitem__).doit()
    for point in [{"m": 0, "n": 1, "u": 3}, *POINTS]:
        values = {SYMBOLS[name]: value for name, value in point.items()}
        assert stock.subs(values) == eval(text, {}, point)
