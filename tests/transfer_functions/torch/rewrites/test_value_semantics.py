import pytest

import shapeinfer
from tests.command import run
from tests.sketch import sketch
from tests.transfer_functions.torch.executor import execute, torch

CONTRACT = "--torch-verify-backend-contract-no-decompositions"


def function(body):
    """`%m` is a mutable copy of the argument, and is returned after the body."""
    return sketch(f"""
    func.func @main(%x: T<[?,4],f32>, %i: Int, %flag: Bool) -> T {{
      %cast = torch.tensor_static_info_cast %x : T<[?,4],f32> to T
      %m = torch.copy.to_tensor %cast : M
      {body}
      %out = torch.copy.to_vtensor %m : T
      return %out : T
    }}""")


def refined(text, **options):
    once = shapeinfer.refine(shapeinfer.parse(text), **options)
    assert str(shapeinfer.refine(once, **options)) == str(once)
    return str(once)


def refusals(text):
    return [
        each.message for each in shapeinfer.check(shapeinfer.parse(text)) if each.kind == "mutation"
    ]


REWRITTEN = {
    "index of either sign": """
      %row = aten.select.int %m, 0, %i -> M
      %w = aten.mul_.Scalar %row, 3 -> M""",
    "narrow from either end": """
      %part = aten.narrow %m, 0, %i, 1 -> M
      %w = aten.zero_ %part -> M""",
    "one alias sees the write through another": """
      %column = aten.select.int %m, 1, -1 -> M
      %row = aten.select.int %m, 0, 0 -> M
      %w = aten.add_.Scalar %column, 10, 1 -> M
      %sum = aten.sum %row, none -> M
      %v = aten.add_.Tensor %m, %sum, 1 -> M""",
    "the target keeps its dtype": """
      %w = aten.gt_.Scalar %m, 4 -> M""",
    "reshape of a row-major tensor is a view": """
      %flat = aten.reshape %m, [-1] -> M
      %odd = aten.slice.Tensor %flat, 0, 1, none, 2 -> M
      %w = aten.zero_ %odd -> M""",
    "reshape of a transposed tensor is a copy": """
      %top = aten.narrow %m, 0, 0, 2 -> M
      %t = aten.t %top -> M
      %flat = aten.reshape %t, [-1] -> M
      %w = aten.zero_ %flat -> M""",
    "a shape changed in place": """
      %v = aten.alias %m -> M
      %same = torch.operator "torch.aten.t_"(%v) : (M) -> M
      %column = aten.select.int %v, 0, 1 -> M
      %w = aten.fill_.Scalar %column, 7 -> M""",
    "tensors in one list do not alias": """
      %copy = aten.neg %m -> M
      %list = torch.prim.ListConstruct %m, %copy : (M, M) -> Ms
      %both = aten.cat %list, 0 -> M
      %w = aten.zero_ %copy -> M
      %v = aten.add_.Scalar %m, 1, 1 -> M""",
    "pieces of a split": """
      %parts = aten.split_with_sizes %m, [1, 3], -1 -> Ms
      %left, %right = torch.prim.ListUnpack %parts : Ms -> M, M
      %w = aten.mul_.Tensor %right, %left -> M
      %v = aten.zero_ %left -> M""",
    "a piece of a piece": """
      %halves = aten.chunk %m, 2, 1 -> Ms
      %half = aten.__getitem__.t %halves, -1 -> M
      %columns = aten.unbind.int %half, 1 -> Ms
      %column = aten.__getitem__.t %columns, 1 -> M
      %w = aten.fill_.Scalar %column, 7 -> M""",
    "forms that torch-mlir has no op for": """
      %none = torch.constant.none
      %w = torch.operator "torch.aten.cumsum_"(%m, %c1, %none) : (M, Int, !torch.none) -> M
      %v = torch.operator "torch.aten.mul.out"(%m, %m, %m) : (M, M, M) -> M""",
    "a branch in a loop": """
      %r = torch.prim.Loop %c2, %true, init(%m) {
      ^bb0(%k: Int, %t: M):
        %row = aten.select.int %t, 0, %k -> M
        torch.prim.If %flag -> () {
          %w = aten.add_.Scalar %row, 5, 1 -> M
          torch.prim.If.yield
        } else {
          torch.prim.If.yield
        }
        torch.prim.Loop.condition %true, iter(%t : M)
      } : (Int, Bool, M) -> M""",
}


@pytest.mark.parametrize("name", REWRITTEN)
def test_a_rewritten_program_computes_the_same(name):
    text = function(REWRITTEN[name])
    after = refined(text)
    assert "!torch.tensor" not in after and "torch.operator" not in after
    for rows, index, flag in [(3, -2, True), (2, 1, False)]:
        args = torch.arange(rows * 4.0).reshape(rows, 4), index, flag
        torch.testing.assert_close(execute(after, *args), execute(text, *args))


def test_rewritten_programs_meet_the_backend_contract(compiler):
    texts = (refined(function(body)) for body in REWRITTEN.values())
    done = compiler(
        "torch-mlir-opt", "--split-input-file", CONTRACT, input="\n// -----\n".join(texts)
    )
    assert done.returncode == 0, done.stderr


@pytest.mark.parametrize(
    "made",
    [
        "aten.matmul %t, %cube", "aten.linear %t, %t, none", "aten.softmax.int %m, 0, none",
        "aten.log_softmax.int %m, 1, none", "aten._softmax %m, 0, false", "aten.tril %m, 0",
        "aten.triu %m, 1", "aten.layer_norm %m, [4], %row, %row, 0.5, false",
        "aten.sum.dim_IntList %cube, [1], false, none", "aten.mean.dim %cube, [0], false, none",
        "aten.amax %cube, [2], true", "aten.cumsum %m, 0, none", "aten.index_select %m, 1, %index",
        "aten.gather %m, 1, %indices, false", "aten.cat %turned, 0", "aten.stack %turned, 2",
        "aten.add.Tensor %cube, %row, 1",
    ],
)  # fmt: skip
def test_flattening_a_result_that_is_known_to_be_row_major_gives_a_view(made):
    text = function(f"""
      %row = aten.select.int %m, 0, 0 -> M
      %cube = aten.repeat %m, [2, 1, 1] -> M
      %index = aten.arange 2, none, none, none, none -> M
      %indices = aten.repeat %index, [2, 1] -> M
      %t = aten.t %m -> M
      %turned = torch.prim.ListConstruct %t, %t : (M, M) -> Ms
      %made = {made} -> M
      %flat = aten.flatten.using_ints %made, 0, -1 -> M
      %w = aten.fill_.Scalar %flat, 2 -> M
      %sum = aten.sum %made, none -> M
      %v = aten.add_.Tensor %m, %sum, 1 -> M""")
    after = str(shapeinfer.refine(shapeinfer.parse(text)))
    assert "!torch.tensor" not in after
    args = torch.arange(12.0).reshape(3, 4), 0, True
    torch.testing.assert_close(execute(after, *args), execute(text, *args))


def test_writes_down_a_chain_of_views_are_carried_up_once():
    steps = (
        f"%v{n + 1} = aten.slice.Tensor %v{n}, 0, 1, none, 1 -> M\n"
        f"%w{n} = aten.add_.Scalar %v{n + 1}, 1, 1 -> M"
        for n in range(10)
    )
    text = function("\n".join(["%v0 = aten.alias %m -> M", *steps]))
    after = refined(text)
    assert after.count("slice_scatter") == 10
    args = torch.zeros(12, 4), 0, True
    torch.testing.assert_close(execute(after, *args), execute(text, *args))


def test_a_piece_whose_shape_changes_in_place_gets_no_false_type():
    text = function("""
      %parts = aten.chunk %m, 2, 1 -> Ms
      %part = aten.__getitem__.t %parts, 0 -> M
      torch.prim.If %flag -> () {
        %same = aten.unsqueeze_ %part, 0 -> M
        torch.prim.If.yield
      } else {
        torch.prim.If.yield
      }
      %w = aten.zero_ %part -> M""")
    assert "!torch.tensor<[?,2]" not in refined(text)


REFUSED = {
    "reshape": (
        """%t = aten.t %m -> M
        %flat = aten.reshape %t, [-1] -> M
        %w = aten.zero_ %flat -> M""",
        "`torch.aten.zero_` writes into `%flat`, which may or may not share memory with `%m`"
        " after `torch.aten.reshape`",
    ),
    "branch": (
        """%either = torch.prim.If %flag -> (M) {
          torch.prim.If.yield %m : M
        } else {
          %other = aten.neg %m -> M
          torch.prim.If.yield %other : M
        }
        %w = aten.zero_ %either -> M""",
        "may or may not share memory with `%m` after `torch.prim.If`",
    ),
    "expand": (
        """%wide = aten.expand %m, [2, -1, -1], false -> M
        %half = aten.select.int %wide, 0, 0 -> M
        %w = aten.zero_ %half -> M""",
        "the view that `torch.aten.expand` makes cannot be written back",
    ),
    "overlap": (
        """%own = aten.clone %m, none -> M
        %wide = aten.expand %own, [2, -1, -1], false -> M
        %parts = aten.chunk %wide, %i, 1 -> Ms
        %part = aten.__getitem__.t %parts, 0 -> M
        %half = aten.select.int %part, 0, 0 -> M
        %w = aten.zero_ %half -> M""",
        "may overlap after `torch.aten.expand`",
    ),
    "resize": ("%w = aten.resize_ %m, [2], none -> M", "`torch.aten.resize_` writes in place"),
    "strides": (
        "%s = aten.as_strided %m, [2], [1], 0 -> M",
        "`torch.aten.as_strided` can tell `%m` from a copy",
    ),
    "shape on one path": (
        """torch.prim.If %flag -> () {
          %w = aten.unsqueeze_ %m, 0 -> M
          torch.prim.If.yield
        } else {
          torch.prim.If.yield
        }""",
        "`torch.aten.unsqueeze_` changes the shape of `%m`",
    ),
}


@pytest.mark.parametrize("name", REFUSED)
def test_a_refusal_names_the_op(name):
    body, words = REFUSED[name]
    assert "!torch.tensor" in refined(function(body))
    assert any(words in message for message in refusals(function(body)))


def test_only_the_group_that_escapes_is_left():
    text = function("""
      %own = aten.neg %m -> M
      torch.operator "torch.acme.keep"(%own) : (M) -> ()
      %w = aten.add_.Scalar %m, 1, 1 -> M""")
    after = refined(text)
    assert "aten.add.Scalar" in after
    assert '"torch.acme.keep"(%own) : (!torch.tensor' in after
    assert "`%own` escapes to `torch.acme.keep`" in run("refine", "-", stdin=text.encode()).err


def test_what_gives_a_kept_tensor_its_strides_is_kept_too():
    text = function("""
      %t = aten.t %m -> M
      %own = aten.neg %t -> M
      %back = aten.t %own -> M
      %flat = aten.view %back, [-1] -> M
      torch.operator "torch.acme.keep"(%flat) : (M) -> ()""")
    extra = {"acme.keep": lambda _: None}
    execute(refined(text), torch.ones(3, 4), 0, True, extra=extra)  # `view` would fail on a copy


ARGUMENT = """
func.func @main(%a: M<[2,2],f32>{}, %b: M<[2,2],f32>) -> M {{
  %row = aten.select.int {}, 0, 0 -> M
  %w = aten.zero_ %row -> M
  %r = aten.add.Tensor %a, %b, 1 -> M
  return %r : M
}}"""


def test_a_write_into_the_callers_argument_is_left():
    text = sketch(ARGUMENT.format("", "%a"))
    assert "aten.zero_" in refined(text)
    assert refusals(text) == [
        "`torch.aten.zero_` writes through `%row` into the caller's argument `%a`"
    ]
    shared = torch.ones(2, 2)
    assert execute(refined(text), shared, shared)[0].tolist() == [[0, 0], [2, 2]]


def test_an_argument_that_is_bounded_by_a_value_type_is_a_copy():
    text = sketch(ARGUMENT.format(" {torch.type_bound = T<[2,2],f32>}", "%a"))
    assert "!torch.tensor" not in refined(text)


def test_a_kept_signature_gets_copies_at_its_edges():
    text = sketch(ARGUMENT.format(" {torch.type_bound = T<[2,2],f32>}", "%a"))
    after = refined(text, keep_signatures=True)
    assert after.splitlines()[1] == text.splitlines()[1]
    assert "aten.select_scatter" in after
    assert "copy.to_tensor" in after


def test_results_that_alias_stay_mutable_for_a_caller():
    text = sketch("""
    func.func private @pair(%x: T<[2],f32>) -> (M, M) {
      %m = aten.neg %x -> M
      %v = aten.alias %m -> M
      return %m, %v : M, M
    }
    func.func @main(%x: T<[2],f32>) -> T {
      %p:2 = func.call @pair(%x) : (T<[2],f32>) -> (M, M)
      %w = aten.zero_ %p#0 -> M
      %out = torch.copy.to_vtensor %p#1 : T
      return %out : T
    }""")
    assert execute(refined(text), torch.ones(2))[0].tolist() == [0, 0]


def test_a_tensor_in_a_dict_stays_mutable():
    text = function("""%key = torch.constant.str "a"
      %d = torch.prim.DictConstruct keys(%key : !torch.str) values(%m : M)
        -> !torch.dict<str, tensor>
      %item = aten.__getitem__.Dict_str %d, %key -> M
      %w = aten.zero_ %item -> M""")
    assert "aten.zero_" in refined(text)
    assert refusals(text)
