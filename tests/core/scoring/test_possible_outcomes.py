from hypothesis import given
from hypothesis import strategies as st

from rbtui.core.scoring.outcomes import OPEN, UNDECIDED, Facets, Outcome, Slice
from rbtui.core.scoring.possible_outcomes import OutcomeIndex

_facets = st.builds(Facets, *[st.sampled_from(["a", "b", OPEN])] * 4)
_outcome = st.builds(Outcome, st.integers(1, 2 * UNDECIDED - 1), st.none() | _facets)
_possibilities = st.lists(
    st.lists(_outcome, min_size=1, max_size=3).map(tuple), min_size=1, max_size=6
)
_slices = st.builds(Slice, *[st.sampled_from([(), ("a",), ("a", "b")])] * 4)


@given(st.lists(_possibilities, min_size=1, max_size=3), _slices)
def test_all_possibilities_at_once_fare_as_each_alone_while_more_arrive(batches, within):
    known = OutcomeIndex()
    for possibilities in batches:
        numbers = known.numbers(possibilities)
        assert [known[number] for number in numbers] == possibilities
        assert known.possible_roles(within)[numbers].tolist() == list(
            map(within.possible_roles, possibilities)
        )
