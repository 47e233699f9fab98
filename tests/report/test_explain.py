import shapeinfer
from tests.command import CONFLICT, CUSTOM_OP, run
from tests.frontends.onnx.models import model
from tests.sketch import facts_of


def test_each_size_is_derived():
    facts = facts_of("""func.func @main(%x: T<[?,6],f32>) {
        %a = aten.constant_pad_nd %x, [1, 1], 0 -> T
        %b = aten.to.dtype %a, 5, false, false, none -> T
        %c = aten.relu %b -> T
        return
    }""")
    assert facts.explain("%c").splitlines() == [
        "`%c` is `f16[x_dim0, 8]`",
        "  made by `torch.aten.relu`, line 12",
        "  the operand `%b` is `f16[x_dim0, 8]`",
        "",
        "dim 0 is x_dim0",
        "  line 1  func.func  dim 0 of `%x` is x_dim0, as the argument is given",
        "",
        "dim 1 is 8",
        "  line 1  func.func                   dim 1 of `%x` is 6, as the argument is given",
        "  line 6  torch.aten.constant_pad_nd  dim 1 of `%a` is 6 + 1 + 1 = 8",
        "",
        "the dtype is f16",
        "  line 11  torch.aten.to.dtype  "
        "the dtype of `%b` is f16, made from f32 (the dtype of `%a`)",
    ]


def test_an_unknown_is_followed_from_its_root():
    done = run("explain", CUSTOM_OP, "logits")
    section = done.out.split("\n\n")[1].splitlines()
    assert (done.status, section[0]) == (0, "unknown because there is no rule for `torch.acme.glu`")
    assert [line.split()[:2] for line in section[1:]] == [
        ["line", "3"], ["line", "4"], ["line", "5"], ["help:", "register"],
    ]  # fmt: skip


def test_a_value_that_is_lost_to_a_conflict():
    done = run("explain", CONFLICT, "%sum")
    assert done.status == 1
    assert "unknown because dim 1 cannot be broadcast" in done.out
    assert "30 + 1 + 1 = 32" in done.err


def test_a_long_derivation_stays_short():
    pads = "\n".join(f"%v{n + 1} = aten.constant_pad_nd %v{n}, [0, 2], 0 -> T" for n in range(300))
    facts = facts_of(f"func.func @main(%v0: T<[2],f32>) {{\n{pads}\nreturn\n}}")
    said = facts.explain("v300")
    assert "600 + 2 = 602" in said
    assert "more steps" in said
    assert len(said.splitlines()) < 20


def test_every_value_of_every_example_can_be_explained():
    for path in CONFLICT.parent.glob("*.mlir"):
        facts = shapeinfer.infer(shapeinfer.load(path))
        for name, info in facts.items():
            assert facts.explain(name).startswith(f"`{name.partition('@')[0]}` is `{info}")


def test_the_function_can_be_chosen():
    text = b"func.func @a(%x: tensor<1xi8>) { return }\nfunc.func @b(%x: tensor<2xi8>) { return }"
    assert run("explain", "-", "x", stdin=text).out.startswith("`%x` is `i8[1]`")
    assert run("explain", "-", "x", "--function", "b", stdin=text).out.startswith("`%x` is `i8[2]`")


def test_a_loop_that_works_is_nothing_to_repair():
    for name in ("%cache", "%longer", "%end"):
        said = run("explain", CONFLICT.with_name("growing_loop.mlir"), name).out
        assert "help" not in said and "unknown" not in said and "disagree" not in said
        assert "dim 1 of `%prompt` is prompt_dim1, as the argument is given" in said
        assert ("`u0` counts the rounds of the loop at line 8" in said) == (name != "%end")


def test_nor_is_a_size_that_depends_on_contents():
    facts = facts_of("func.func @main(%x: T<[5],f32>) {\n%y = aten.nonzero %x -> T\nreturn\n}")
    said = facts.explain("%y")
    assert "a size varies because" in said and "help: if you need a fixed size" in said


def test_ops_that_differ_only_in_their_scales_have_their_own_formulas():
    text = """g (float[n] x) => (float[] a, float[] b, float[] c)
        <float[1] two = {2}, float[1] three = {3}> {
        b = Resize(x, , two)
        c = Resize(x, , three)
        a = Concat<axis = 0>(b, c) }"""
    said = shapeinfer.infer(shapeinfer.load(model(text))).explain("a")
    assert "`b` is 2*n" in said and "`c` is 3*n" in said
