from collections import Counter

from rbtui.core.mining.sampling import Specimen, representatives, sample

POPULATION = [
    Specimen(
        str(n), "Go" if n % 5 == 0 else "Rust" if n % 10 == 1 else "Python", (3, 300)[n % 3 == 0]
    )
    for n in range(900)
]


def chosen(names):
    return [one for one in POPULATION if one.name in names]


def test_a_sample_keeps_the_language_mix_and_favours_reviewable_sizes():
    taken = chosen(sample(POPULATION, 50, seed=0))
    assert Counter(one.language for one in taken) == {"Python": 35, "Go": 10, "Rust": 5}
    assert sum(one.lines == 300 for one in taken) > 35  # a third of the population


def test_only_the_seed_decides():
    assert sample(POPULATION, 50, 1) == sample(POPULATION[::-1], 50, 1) != sample(POPULATION, 50, 2)


def test_a_small_population_is_taken_whole_and_has_no_test_set():
    assert len(sample(POPULATION[:9], 50, 0)) == 9
    assert representatives(POPULATION[:9], 0) == set()


def test_the_test_set_mirrors_the_set():
    few = chosen(representatives(POPULATION[:150], 0))
    assert Counter(one.language for one in few) == {"Python": 21, "Go": 6, "Rust": 3}
    assert 9 <= sum(one.lines == 300 for one in few) <= 11
