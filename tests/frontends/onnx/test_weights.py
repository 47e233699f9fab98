import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import onnx
import pytest
from onnx import numpy_helper

import shapeinfer
from tests.frontends.onnx.models import model, refined, runner, types_of

X = {"x": np.ones((3, 4), "float32")}


def external(array, name, location):
    """A tensor whose bytes are the whole of that file."""
    tensor = numpy_helper.from_array(np.zeros(0, array.dtype), name)
    tensor.ClearField("raw_data")
    tensor.dims[:], tensor.data_location = array.shape, tensor.EXTERNAL
    tensor.external_data.add(key="location", value=location)
    return tensor


def saved(folder, *, weight=1, shape_at="shape.bin"):
    """A model with its weights in one data file, and the shape of a Reshape in another.

    onnxruntime loads it only with the shape inside the model: at None.
    """
    proto = model("main (float[n,4] x) => (float[?,?] z) { y = MatMul(x, w)  z = Reshape(y, s) }")
    weights, shape = np.full((4, 6), weight, "float32"), np.array([-1, 2])
    stored = external(shape, "s", shape_at) if shape_at else numpy_helper.from_array(shape, "s")
    proto.graph.initializer.extend([external(weights, "w", "w.bin"), stored])
    folder.mkdir(exist_ok=True)
    weights.tofile(folder / "w.bin")
    shape.tofile(folder / "shape.bin")
    (folder / "model.onnx").write_bytes(proto.SerializeToString())
    return folder / "model.onnx"


def refine(source, target):
    return shapeinfer.refine(shapeinfer.load(source)).save(target)


def test_a_shape_is_read_from_its_data_file(tmp_path):
    assert types_of(saved(tmp_path))["z"] == "f32[3*n, 2]"


def test_missing_weights_are_a_warning(tmp_path):
    path = saved(tmp_path)
    (tmp_path / "w.bin").unlink()
    facts = shapeinfer.infer(shapeinfer.load(path))
    assert str(facts["z"]) == "f32[3*n, 2]"
    said = [(each.severity, each.message) for each in facts.diagnostics]
    assert said == [("warning", "the data file `w.bin` is missing")]


def test_missing_small_constants_that_no_shape_needs_are_a_warning(tmp_path):
    proto = model("""main (float[n,4] x, int64[4] k, bool c) => (float[?,?] z, float[?] e) {
        y = Mul(x, scale)  z = Gather<axis=1>(y, picks)
        m = Add(k, picks)  twice = Add(picks, picks)
        e = If<then_branch = t () => (float[?] a) { a = Identity(scale) },
               else_branch = f () => (float[?] b) { b = Neg(scale) }>(c)
    }""")
    for name, dtype in [("scale", "float32"), ("picks", "int64")]:
        proto.graph.initializer.append(external(np.zeros(4, dtype), name, "gone.bin"))
    (path := tmp_path / "model.onnx").write_bytes(proto.SerializeToString())
    facts = shapeinfer.infer(shapeinfer.load(path))
    assert facts.to_json()["functions"]["main"]["values"]["z"]["shape"] == ["n", 4]
    assert all(str(facts[name]) and facts.explain(name) for name in facts)
    assert [each.severity for each in facts.diagnostics] == ["warning"]
    refine(path, path)


@pytest.mark.parametrize(
    ("damage", "cause"),
    [
        (lambda path: path.unlink(), "is missing"),
        (lambda path: path.write_bytes(b"\0" * 15), "is cut short"),
    ],
)
def test_missing_data_that_a_shape_needs_is_an_error(tmp_path, damage, cause):
    path = saved(tmp_path)
    damage(tmp_path / "shape.bin")
    with pytest.raises(shapeinfer.InputError, match=f"elements of `s`, but .*`shape.bin` {cause}"):
        shapeinfer.infer(shapeinfer.load(path))


@pytest.mark.parametrize("location", ["../other/shape.bin", "{other}/shape.bin", "link.bin"])
def test_nothing_outside_the_folder_is_read(tmp_path, location):
    other = saved(tmp_path / "other").parent
    path = saved(tmp_path / "own", shape_at=location.format(other=other))
    (path.parent / "link.bin").symlink_to(other / "shape.bin")
    with pytest.raises(shapeinfer.InputError, match="outside the model's folder"):
        shapeinfer.infer(shapeinfer.load(path))
    (out := tmp_path / "out").mkdir()
    shapeinfer.load(path).save(out / "model.onnx")
    assert sorted(each.name for each in out.iterdir()) == ["model.onnx", "w.bin"]


def test_a_download_cache_links_the_model_and_its_data_to_one_folder(tmp_path):
    (snapshot := tmp_path / "snapshot").mkdir()
    for blob in saved(tmp_path / "blobs").parent.iterdir():
        (snapshot / blob.name).symlink_to(blob)
    assert types_of(snapshot / "model.onnx")["z"] == "f32[3*n, 2]"


def test_models_saved_to_one_other_folder_each_find_their_own_weights(tmp_path):
    (out := tmp_path / "out").mkdir()
    for weight in (1, 2, 2):
        refine(saved(tmp_path / str(weight), weight=weight, shape_at=None), out / f"{weight}.onnx")
    assert sorted(each.name for each in out.glob("*.bin*")) == ["w.bin", "w.bin.1"]
    for weight in (1, 2):
        onnx.checker.check_model(out / f"{weight}.onnx")
        assert (runner(out / f"{weight}.onnx")(X)["z"] == 4 * weight).all()


def test_models_that_are_saved_at_once_each_keep_their_weights(tmp_path, monkeypatch):
    weights = [1, 2, 3, 4]
    programs = [shapeinfer.load(saved(tmp_path / str(w), weight=w, shape_at=None)) for w in weights]
    all_have_found_the_name_free, copy = threading.Barrier(len(weights)), shutil.copyfileobj
    monkeypatch.setattr(
        "shutil.copyfileobj", lambda *args: (copy(*args), all_have_found_the_name_free.wait(120))
    )
    with ThreadPoolExecutor(len(weights)) as pool:
        warnings = list(pool.map(lambda p, w: p.save(tmp_path / f"{w}.onnx"), programs, weights))
    assert [runner(tmp_path / f"{w}.onnx")(X)["z"][0, 0] for w in weights] == [4, 8, 12, 16]
    assert [each.kind for found in warnings for each in found] == ["renamed-data"] * 3
    assert not list(tmp_path.glob(".*"))


def test_a_copy_under_a_new_name_is_a_warning(tmp_path):
    assert refine(saved(tmp_path / "1", shape_at=None), tmp_path / "1.onnx") == []
    [warning] = refine(saved(tmp_path / "2", weight=2, shape_at=None), tmp_path / "2.onnx")
    assert "`w.bin` is taken" in warning.message and "`w.bin.1`" in warning.message


def test_a_strangers_file_in_place_of_missing_data_is_a_warning(tmp_path):
    path = saved(tmp_path / "own", shape_at=None)
    (path.parent / "w.bin").rename(tmp_path / "w.bin")
    [warning] = refine(path, tmp_path / "model.onnx")
    assert warning.kind == "missing-data" and "not copied" in warning.message


@pytest.fixture
def cached(tmp_path):
    """A model as Hugging Face's cache holds it."""
    (snapshot := tmp_path / "snapshots" / "one").mkdir(parents=True)
    for blob in saved(tmp_path / "blobs", shape_at=None).parent.iterdir():
        (snapshot / blob.name).symlink_to(blob)
    return snapshot / "model.onnx"


def test_a_model_saved_beside_links_gets_data_that_loaders_accept(cached):
    [warning] = refine(cached, out := cached.with_name("refined.onnx"))
    assert "leads out of the folder" in warning.message
    onnx.load(out)
    assert (runner(out)(X)["z"] == 4).all()


def test_a_download_cache_is_not_written_through_its_links(cached):
    before = cached.read_bytes()
    with pytest.raises(shapeinfer.InputError, match="download cache"):
        refine(cached, cached)
    assert cached.read_bytes() == before


def test_data_is_not_copied_through_a_link_to_another_folder(tmp_path):
    path = saved(tmp_path / "own", shape_at="data/shape.bin")
    for folder in ("own/data", "out", "elsewhere"):
        (tmp_path / folder).mkdir()
    (path.parent / "shape.bin").rename(path.parent / "data/shape.bin")
    (tmp_path / "out/data").symlink_to(tmp_path / "elsewhere")
    refine(path, tmp_path / "out/model.onnx")
    assert not list((tmp_path / "elsewhere").iterdir())
    assert types_of(tmp_path / "out/model.onnx")["z"] == "f32[3*n, 2]"


def test_an_output_that_is_named_like_its_data(tmp_path):
    for _ in range(2):
        refine(saved(tmp_path / "own", shape_at=None), tmp_path / "w.bin")
        assert (runner(tmp_path / "w.bin")(X)["z"] == 4).all()


def test_a_model_is_not_saved_over_an_earlier_copy_of_its_weights(tmp_path):
    refine(path := saved(tmp_path / "own", shape_at=None), tmp_path / "model.onnx")
    with pytest.raises(shapeinfer.InputError, match="holds the model's weights"):
        refine(path, tmp_path / "w.bin")


def test_a_copy_keeps_the_mode_of_the_data(tmp_path):
    path = saved(tmp_path / "own")
    path.with_name("w.bin").chmod(0o400)
    refine(path, tmp_path / "model.onnx")
    assert (tmp_path / "w.bin").stat().st_mode & 0o777 == 0o400


def test_nothing_is_copied_for_an_open_file_or_a_refused_one(tmp_path):
    path = saved(tmp_path / "own")
    with open(tmp_path / "model.onnx", "wb") as stream:
        (tmp_path / "link").symlink_to(f"/dev/fd/{stream.fileno()}")
        refine(path, tmp_path / "link")
    (tmp_path / "model.onnx").chmod(0o444)
    with pytest.raises(shapeinfer.InputError, match="write-protected"):
        refine(path, tmp_path / "model.onnx")
    assert sorted(each.name for each in tmp_path.iterdir()) == ["link", "model.onnx", "own"]


def test_a_model_can_be_saved_over_itself(tmp_path):
    refine(path := saved(tmp_path, shape_at=None), path)
    assert len(list(tmp_path.iterdir())) == 3
    assert runner(path)(X)["z"].shape == (9, 2)


def test_a_model_is_not_saved_over_its_weights(tmp_path):
    with pytest.raises(shapeinfer.InputError, match="holds the model's weights"):
        refine(path := saved(tmp_path, shape_at=None), tmp_path / "w.bin")
    assert (runner(path)(X)["z"] == 4).all()


@pytest.mark.skipif(sys.platform != "linux", reason="reads the peak memory as Linux gives it")
def test_a_model_of_3_gb_refines_in_under_300_mb(tmp_path):
    proto = model("main (float[n,32768] x) => (float[?,?] y) { y = MatMul(x, w) }")
    weights = np.broadcast_to(np.float32(0), (32768, 24576))
    proto.graph.initializer.append(external(weights, "w", "w.bin"))
    (path := tmp_path / "model.onnx").write_bytes(proto.SerializeToString())
    with open(tmp_path / "w.bin", "wb") as sparse:
        sparse.truncate(weights.nbytes)
    script = """import sys, shapeinfer
shapeinfer.refine(shapeinfer.load(sys.argv[1])).save(sys.argv[1])
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""
    kilobytes = int(subprocess.check_output([sys.executable, "-c", script, path]))
    assert kilobytes < 300_000
    output = onnx.load(path, load_external_data=False).graph.output[0]
    assert output.type.tensor_type.shape.dim[1].dim_value == 24576


def test_a_model_that_came_from_no_folder_keeps_its_references(tmp_path):
    proto = onnx.load(saved(tmp_path, shape_at=None), load_external_data=False)
    (found,) = shapeinfer.infer(shapeinfer.load(proto)).diagnostics
    assert found.severity == "warning" and "came from no folder" in found.message
    assert refined(proto).graph.initializer == proto.graph.initializer


def test_weights_that_cannot_be_copied_leave_no_model_behind(tmp_path):
    path = saved(tmp_path / "own", shape_at="data/shape.bin")
    (path.parent / "data").mkdir()
    (path.parent / "shape.bin").rename(path.parent / "data/shape.bin")
    (tmp_path / "data").touch()
    with pytest.raises(shapeinfer.InputError, match="cannot copy the weights"):
        refine(path, tmp_path / "model.onnx")
    assert not (tmp_path / "model.onnx").exists()
