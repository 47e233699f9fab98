from tests.transfer_functions.torch.recipes import FLOATS, NUMBERS, fuzzed, recipes, torch

PLAIN = FLOATS[:3]


def reduction(r):
    return r.choice([0, 0, 1, 2])


def alike(count, *options, stretched=True):
    def make(r):
        shape = r.shape()
        shapes = [r.stretchable(shape) if stretched and r.flag() else shape for _ in range(count)]
        return [*(r(*each) for each in shapes), *options, reduction(r)]

    return make


def embeddings(r):
    batch, features = r.shape(0, 1), r.size()
    return [r(*batch, features), r(*batch, features), r(*batch), 0.0, reduction(r)]


def classified(least, most):
    def make(r):
        shape = r.shape(least, most)
        samples, classes = (shape[:1] + shape[2:], shape[1]) if len(shape) > 1 else ([], shape[0])
        return [r(*shape), r.labels(*samples), r.maybe(r(classes)), reduction(r), -100]

    return make


def cross_entropy(r):
    scores, target, *options = classified(1, 4)(r)
    return [scores, r.choice([target, r(*scores.shape)]), *options, r.choice([0.0, 0.1])]


def multi_margin(r):
    shape = r.shape(0, 2)
    target = r.labels(*(shape[:1] if len(shape) == 2 else [1] * r.flag()))
    return [r(*shape), target, 1, 1, None, reduction(r)]


def multilabel(r):
    shape = r.shape(0, 2)
    return [r(*shape), r.labels(*shape), reduction(r)]


def ctc(listed, private=False):
    def make(r):
        batch, time, longest = r.shape(private, 1), r.size(4, 6), r.randint(1, 3)
        count = batch[0] if batch else 1
        lengths = [[time] * count, r.ints(count, 1, longest)]
        lengths = lengths if listed else map(torch.tensor, lengths)
        targets = r.labels(*batch, longest) + 1
        return [r(time, *batch, 3), targets, *lengths, 0, *[reduction(r)] * (not private)]

    return make


test_against_pytorch = fuzzed([
    *recipes("mse_loss smooth_l1_loss l1_loss kl_div huber_loss", alike(2), dtypes=NUMBERS),
    *recipes("soft_margin_loss", alike(2)),
    *recipes("hinge_embedding_loss", alike(2, 1.0), dtypes=NUMBERS),
    *recipes("poisson_nll_loss", lambda r: alike(2, r.flag(), r.flag(), 0.1)(r), dtypes=NUMBERS),
    *recipes("binary_cross_entropy", alike(3, stretched=False)),
    *recipes("binary_cross_entropy_with_logits", alike(4)),
    *recipes("margin_ranking_loss", alike(3, 0.0, stretched=False), dtypes=NUMBERS),
    *recipes("cosine_embedding_loss", embeddings, dtypes=NUMBERS),
    *recipes("triplet_margin_loss", alike(3, 1.0, 2.0, 0.1, False, stretched=False),
             dtypes=NUMBERS),
    *recipes("nll_loss nll_loss_forward", classified(1, 2)),
    *recipes("nll_loss2d nll_loss2d_forward", classified(4, 4)),
    *recipes("nll_loss_nd", classified(1, 5)),
    *recipes("cross_entropy_loss", cross_entropy),
    *recipes("multi_margin_loss", multi_margin, dtypes=PLAIN, strict=True),
    *recipes("multilabel_margin_loss multilabel_margin_loss_forward", multilabel, dtypes=PLAIN),
    *recipes("ctc_loss.IntList", ctc(listed=True), dtypes=PLAIN),
    *recipes("ctc_loss.Tensor", ctc(listed=False), dtypes=PLAIN),
    *recipes("_ctc_loss", ctc(listed=True, private=True), dtypes=PLAIN),
    *recipes("_ctc_loss.Tensor", ctc(listed=False, private=True), dtypes=PLAIN),
])  # fmt: skip
