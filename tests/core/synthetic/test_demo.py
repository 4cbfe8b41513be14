import measures
import numpy as np
import takes

from gaitrig.core.synthetic.demo import clean_walk, demo_motion

TRUTH = takes.walk()


def test_the_clean_walk_is_planted_and_has_a_normal_knee_curve():
    assert measures.slides_mm(clean_walk(), TRUTH).max() < 0.1
    knee_deg = measures.knees_deg(clean_walk(), TRUTH)[:33, 0]
    assert 15 < knee_deg[:8].max() < 25  # taking the weight
    assert knee_deg[8:15].min() < 10  # passing over the foot
    assert 55 < knee_deg.max() < 68
    assert 0.68 < knee_deg.argmax() / 33 < 0.78


def test_the_demo_slides_sinks_and_hovers_the_same_way_each_time():
    motion = demo_motion()
    assert 100 < np.median(measures.slides_mm(motion, TRUTH)) < 200
    assert 18 < measures.sink_mm(motion, TRUTH) < 35
    assert 18 < measures.hover_mm(motion, TRUTH) < 35
    assert np.array_equal(motion.rotations, demo_motion().rotations)
    assert np.array_equal(motion.translation_m(0), demo_motion().translation_m(0))
