"""The commonest reasons for `cx.may_fail`."""

UNRANKED = "the rank of an operand is not known"
UNKNOWN_ARGUMENT = "an argument on which its checks depend is not known"
UNKNOWN_ITEMS = "the items of a list are not known one by one"
MAYBE_EMPTY = "its checks differ for empty operands, and one may be empty"
OTHER_OPERANDS = "the sizes of its other operands are not compared"
UNFOLLOWED = "its kernel checks more of its operands than its rule states"
