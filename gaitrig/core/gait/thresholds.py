"""Every threshold by which contacts and the ground are detected.

Lengths and speeds are for a leg of `LEG_M`, and scale with the figure. A comment may continue the one above it.
tests/core/gait/test_thresholds.py doubles each of them.
"""

from math import radians

# Drift: how a planted foot moves in the capture (stillness.py)
FOOT_BLUR_S = 0.012  # smoothing of the feet's paths against jitter
PACE_BLUR_S = 0.1  # smoothing of the pelvis's path, for the body's speed
LOWEST_WITHIN_S = 0.5  # a foot is compared with its lowest height this near in time
SUPPORT_SLACK_M = 0.01  # a foot may be this far above the others and still look like the support
SUPPORT_HEIGHT_M = 0.03  # a foot this high looks a quarter as much like the support
SUPPORT_RISE_M_S = 0.12  # as does one that rises this fast
SUPPORT_SPIN_RAD_S = 1.0  # or rotates this fast
STEADY_PASSES_M_S = 4.0, 1.0, 0.4  # slip that each pass of the fit tolerates: height counts first, then speed
SLIP_TOLERANCE_M_S = 1.0  # the same, when the fit is judged
STEADY_PACE_M_S = 0.03**0.5  # the pace must vary by more than this to show drift that is a share of it
LOCAL_BLURS_S = 0.5, 0.2  # smoothing of the remaining drift, in two passes
LOCAL_PASSES_M_S = 0.4, 0.2  # slip that each of them tolerates
FASTEST_DRIFT_M_S = 1.2  # beyond its steady part
LOW_FOOT_M = 0.03  # a foot this near the lowest may be on the ground too
ROLL_SLACK_M = 0.018  # a rolling foot's true pivot may lie this far off the fitted sole
LONE_SLIDE_M_S = 0.25  # a faster foot beside a much stiller one slides on purpose, and is not noise
LONE_SLIDE_RATIO = 4.0  # how much stiller
MOST_NOISE_M_S = 0.45  # planted feet of the worst captures; more than that is motion
SKATING_M = 0.22  # feet that go along with the body this far may do so on purpose
SKATING_SHARES = 0.35, 0.65  # if they have this share of its speed, in a lunge and on a long path
SKATING_PATHS_M = 1.0, 2.0  # the lengths of those two
SHAKY_M_S = 0.12  # less drift or slip than this is not looked into
RESTING_M_S = 0.3  # a foot this fast scores half in the test of whether the feet rest better as captured
RESTS_BETTER_SHARE = 0.05  # the margin in that score by which the drift is rejected
WITNESS_M_S = 0.04  # a foot this still as captured speaks against the drift
WITNESS_S = 0.25  # if it stays so for this long
WITNESS_SHARE = 0.03  # and such rests add up to this share of the take
SHAKE_BLURS_S = 0.03, 0.1, 0.3  # these split the pelvis's path into shake, wobble, sway and travel
SHAKE_EVIDENCE_M_S = 0.03  # weaker motion of the feet says little about a band
SHAKE_SHARES = 0.2, 0.4  # of a band that the feet must follow for some of it to be removed, and for all that share
MOST_SHAKE_M = 0.05, 0.08  # over this range it becomes a lunge or a recoil

# Posture: what the rest of the body says (detect.py)
LYING_PELVIS_M = 0.17  # a pelvis this little above a foot is lying down
KNEELING_M = 0.16  # a knee this little above its foot is kneeling
UPTURNED_RAD = radians(104.5)  # a sole tilted further faces upwards
WEIGHT_BLUR_S = 0.03  # smoothing of the pelvis's height, for the force on it
OVERHEAD_M = 0.65  # a hand this far above the pelvis may be holding on to something
HOLDING_M_S = 0.15  # it does if it is this still
HOLDING_BLUR_S = 0.05  # smoothing of its path
SEATED_HEIGHT_M = 0.68  # a seated pelvis is less than this above the feet
SEATED_BEHIND_M = 0.27  # and further than this from them along the floor
SEATED_HALF_S = 0.25  # sitting or hanging lasts twice this long; a lunge does not
SITTING_DOWN_S = 0.75  # the feet show no floor for this long around it

# Contacts of the feet (detect.py)
STILL_M_S = 0.27  # the speed limit of a planted foot
PACE_SHARE = 0.07  # of the body's speed, added to the limit
NOISE_SHARE = 1.2  # of the planted feet's usual speed, added likewise
NOISY_M_S = 0.15  # usual speed above this counts three times
RISING_M_S = 0.28  # the limit up or down
ON_FLOOR_M = 0.03  # the height limit of a planted foot
NEAR_ZERO_M = 0.08  # the same, from the file's zero, where no foot bears weight
SHOWS_FLOOR_M = 0.05  # a foot this near the lowest shows the floor
SHOWS_FLOOR_RISE_M_S = 0.12  # unless it rises or sinks faster
SHOWS_FLOOR_FLAT_M_S = 0.15  # it counts half when its heel or ball moves this fast
FLOOR_BLUR_S = 0.1  # smoothing of that floor
FLOOR_LAG_M = 0.02  # which may lower it by this much
PUSHING_OFF_RAD = radians(30)  # a foot tilted further is pushing off
TAKING_WEIGHT_M_S = 0.05  # a higher foot this still is planted if another pushes off as the take ends
SAME_STAIR_M = 0.025  # a still foot this near the height at which it bears weight is already on its stair
SMALL_STEP_M = 0.015, 0.08  # the lift of a small, slow step lies between these
SMALL_STEP_NOISE_S = 0.15  # times the planted feet's usual speed, added to the least lift
SMALL_STEP_HALF_S = 0.35  # such a step lasts less than twice this
APEX_HALF_S = 0.3  # the top of a jump is higher than the feet are within this time on both sides
APEX_STILL_HALF_S = 0.15  # and is still for less than twice this
APEX_M = 0.07  # it is this much higher
FALLING_APEX_M = 0.025  # or this much, if the body is falling
FALLING_SHARE = 0.4  # of its weight: a body with less support is falling
STANDING_SHARE = 0.75  # one with more stands on a foot, however fast that slides
SLIDING_FOOT_WITHIN_S = 0.2  # that foot is about as low as it gets within this time
SLIDING_FOOT_M = 0.025  # to within this
SLIDING_FOOT_ABOVE_M = 0.02  # is no further above the other feet
SLIDING_FOOT_RATIO = 4.0  # and goes at less than this times the speed limit
UNSUPPORTED_S = 0.02  # no other contact is this near in time
SHORTEST_S = 0.03  # of any contact
BRIEF_S = 0.045  # a shorter contact must be stiller, and is not inferred from the body's support
STILLEST_SHARE = 0.8  # of the speed limit, which a contact must get under once
BRIEF_STILLEST_SHARE = 0.5  # the same for a brief one
LONGEST_GAP_S = 0.13  # a shorter gap does not end a contact
GAP_TRAVEL_S = 0.17  # unless the foot goes as far as it would in this time at the speed limit
SLOW_STEP_M_S = 0.05  # a foot that is this much faster than twice the planted feet's usual speed is stepping
SLOW_STEP_S = 0.21  # if it keeps that up for this long
SLOW_STEP_M = 0.08  # and goes this far

# Runs that never look still, found by the feet's sweeps (detect.py)
WELL_FOUND_SHARE = 0.25  # feet that are down for this share of a take need no such help
SWEEP_M_S = 1.5  # the least speed of a foot going back under the body
SWEEP_M = 0.35  # the least length of its sweep
SWEEP_LIFT_M = 0.03  # it comes forward this much higher than it goes back, on average
SWEEP_PELVIS_M = 0.4  # the least height of the pelvis over the floor
SWEEP_FLOOR_M = 0.15  # a sweep's lowest point is at most half this above the floor, and twice this below
SWEEP_DOWN_M = 0.03  # the foot is down within this of that point
SWEEP_STEADY_SHARE = 0.25  # and within this share of the sweeps' usual speed
SWEEPS_MISSED_SHARE = 0.3  # with this share of the sweeps missed, the contacts are replaced

# Doubts: contacts that only a large change could make hold (doubts.py)
CALM_S = 0.06  # smoothing of a planted foot's velocity
TREADMILL_SLACK_SHARE = 0.25  # of a treadmill's speed, by which a keyed foot may miss it
UNUSUAL_RATIO = 4.0  # a foot this much faster than the take's planted feet moves on purpose
GLIDING_M_S = 0.2, 0.45  # the bounds of that speed along the ground
LIFTING_M_S = 0.05, 0.25  # and up or down
GLIDE_M = 0.13, 0.28  # the least length of a glide, at each of those bounds
GLIDE_MEAN_SHARE = 0.75  # of that speed, which a glide has on average
SKID_M_S = 0.5, 1.2  # over this range the least length falls to nothing, as no error is so fast
LIFT_M = 0.05  # the least height of a slow lift
KEYED_M_S = 0.01  # planted feet that are ever this still show that the take has no error
KEYED_PERCENT = 15.0  # of the time that they must be so
PINNED_M = 0.01  # a pelvis that goes no further has lost its path
STRIDE_M = 0.3  # a slipping foot is still a stance if the body passes this far over it
STRIDE_LIFT_M = 0.025  # while another foot is lifted this high
STRIDE_SLIP_RATIO = 1.6  # and it slips less than this times that distance; a skater's goes further
SHORTEST_REST_S = 0.1  # of what doubts leave of a contact
FLAT_SHOE_RAD = radians(12)  # above a known floor, only a shoe this flat shows another
SAME_LEVEL_M = 0.04  # contacts this near in height are on one floor
OTHER_LEVEL_M = 0.11  # a foot that pauses this far from its firm neighbours' height is in the air
AT_ZERO_M = 0.1  # a bare skeleton's floor may be this far from the file's zero
NEIGHBOURS_S = 0.4  # contacts and glides this close in time are neighbours
LONGEST_FLIGHT_S = 0.9  # after longer with no contact, the feet must show their floor again
FIRM_S = 0.06, 0.15, 0.8  # a foot shows a floor by resting this long
FIRM_M_S = 0.02, 0.06, 0.2  # at under these speeds
SWINGING_M_S = 0.06  # or this one, beside a glide or under a raised hand
NEW_LEVEL_M_S = 0.25  # the fastest contact that counts on a new level
KNOWN_LEVEL_M_S = 0.35  # and on a known one
WALK_STEPS = 4  # so many contacts in a row may be a walk, even under a raised hand
ALTERNATING_SHARE = 0.2  # of a stepping foot's time on the ground, another is lifted
SWING_RATIOS = 3.0, 9.0  # swing speed over stance speed: under the first is no gait, over the second surely is
ALOFT_SHARE = 0.3  # a body with no foot down for this share of the time must fall meanwhile
ALOFT_SUPPORT_SHARE = 0.85  # it does not, if this share of its weight is supported
WALKING_LEVEL_M = 0.03  # the most that a walker's lowest point varies in height, as a standard deviation
STEADY_HEIGHT_M = 0.045  # failing that, a stance keeps its height to within this
STEADY_HEIGHT_SHARE = 0.6  # for this share of the time on the ground

# Trimming contacts to where the foot is at rest (refine.py)
LOCKED_M_S = 0.004  # a foot this still is locked: keyed or already fixed, since no capture is
LOCKED_SHARE = 0.6  # if it is so for this share of its contacts
AT_REST_M_S = 0.25  # a faster foot is landing or leaving
AT_REST_RATIO = 3.0  # if it is also this much faster than the take's planted feet
LOCKED_AT_REST_M_S = 0.015  # the same for a locked foot, and the least for a hand
TRIM_ROLL_SLACK_M = 0.04  # a rolling foot's pivot may lie this far off the sole
LOCKED_ROLL_SLACK_M = 0.005  # and a locked one's
LONGEST_TRIM_S = 0.1  # of each end of a contact
LOCKED_TRIM_S = 0.2  # the same for a locked foot or a hand
RAISED_M = 0.02  # a foot this far above where it soon is, or just was, is in the air
SETTLING_S = 0.12  # how soon
SHIFT_M_S = 0.06  # a locked foot this fast beside a resting one moves on purpose
HOP_M_S = 0.3  # as does one this fast on its own
LOCKED_BLIP_S = 0.12  # a shorter contact in which a locked foot never rests is dropped

# Slides and phases (refine.py)
SLIDE_HEIGHT_M = 0.015  # a sliding foot stays this near the floor
SLIDE_DEPTH_M = 0.04  # or digs in this far, if it is flat
SLIDE_USUAL_M = 0.0015, 0.005  # the bounds of the limit on its median height, which tells it from a low step
SLIDE_BOB_S = 0.5  # within them, the limit is how far the take's planted feet rise or sink in this time
SLIDE_FLAT_M = 0.03  # its heel and ball are both this low, or keep their heights this well
SLIDE_FLAT_PERCENT = 35.0  # of the slide, for which they are that low
SLIDE_M = 0.12  # the least length of a slide
SLIDE_S = 0.12  # and its least time
OPEN_SLIDE_S = 0.28  # the same if it is not between two plants, as a low swing passes the floor too
FLAT_RAD = radians(5)  # a foot pitched further is on its heel or toes
TOE_END_RAD = radians(55)  # toes bend no further, so the foot is then on their end
LIFTED_BALL_M = 0.008  # it also is if the ball is this high
LIFTED_BALL_RAD = radians(15)  # and the pitch is over this
SHORTEST_PHASE_S = 0.06  # a shorter one between two of a kind is a flicker

# Contacts of the hands (hands.py)
HAND_CONTEXT_S = 1.0  # the time on each side of a low wrist that is examined
HAND_BLUR_S = 0.025  # smoothing against jitter
PALM_GAP_M = 0.07  # a wrist this near the floor is on it, however badly the skeleton fits
FINGER_GAP_M = 0.025  # fingers must be nearer, as they may only be hanging
HAND_LEEWAY_M = 0.025  # a contact that has begun lasts up to this much higher
HAND_DEPTH_M = 0.2  # a hand further below the floor hangs over an edge
HAND_STILL_M_S = 0.15  # a slower hand on the floor is surely planted
HAND_MOVING_M_S = 0.3  # a faster one is not
HAND_SURE_SHARE = 0.3  # of a contact, in which it must be surely planted
HAND_AT_REST_RATIO = 5.0  # a hand this much faster than is usual in its contact is landing or leaving
HAND_SHORTEST_S = 0.1  # of a contact
HAND_GAP_S = 0.07  # a shorter gap does not end one
RAISED_WRIST_M = 0.025  # a wrist this far above the fingers rests on them
LYING_SHOULDER_M = 0.25  # with a lower shoulder the figure may be lying down
PUSH_UP_S = 2.0  # it is, if that lasts longer than this
HAND_DRIFT_HEIGHT_M = 0.04  # hands, knees and feet this low show the capture's drift
KNEE_RADIUS_M = 0.06  # from the joint to the skin
HAND_DRIFT_PASSES_M_S = 0.4, 0.2, 0.1  # slip that each pass of that fit tolerates
HAND_DRIFT_BLUR_S = 0.4  # smoothing of that drift
HAND_DRIFT_M_S = 0.5  # and its greatest speed

# Treadmills, footholds and ledges (ground.py)
TREADMILL_M_S = 0.15  # the slowest treadmill
TREADMILL_FLAT_M_S = 0.3  # a foot whose heel or ball slips this fast counts a quarter towards its speed
TREADMILL_BLUR_S = 0.7  # smoothing of its speed and the body's
IN_PLACE_SHARE = 0.3  # of its speed: a body that travels faster is on none
TREADMILL_MISFIT_SHARE = 0.65  # of the planted feet's motion that it may leave unexplained
TREADMILL_STEADY_SHARE = 0.07  # a speed that varies by less is taken as constant
FOOTHOLD_BLUR_S = 0.03  # smoothing of a sole's tilt
FOOTHOLD_RAD_S = 0.4  # a sole lies flattest while it rotates within this of its slowest
FOOTHOLD_TILT_RAD = 0.1  # frames this near that tilt show the floor
ON_TOE_END_RAD = radians(45)  # on a foot tilted further, the toes' end shows it too
WANDER_FADE_S = 1.0  # beyond a foot's first and last footholds, the floor fades to their median height
LEDGE_M = 0.1  # a swing this much deeper than the take's usual ones has gone past an edge
LEDGE_AT_END_M = 0.015  # the same on the take's first or last frame, if the foot is still sinking there
SINKING_S = 0.15  # the time over which that is judged
LEDGE_ROOM_M = 0.04  # left under such a foot, for the fix to lower it
OVERHANG_BLUR_S = 0.02  # smoothing of how far a heel or toes hang below a step
OVERHANG_LEAVING_S = 0.04  # for this long before it leaves, a foot may already be on its way down
OVERHANG_TOES_RATIO = 2.0  # the toes of a foot that tips over an edge sink this much further than its ball

# Steps and slopes (terrain.py)
STEP_M = 0.085  # the least rise between two footholds that is a step
TIPTOE_RAD = radians(18.2)  # a foot tilted further shows the floor less well
TIPTOE_STEP_RATIO = 1.3  # so its step must be this much higher
FEW_FOOTHOLDS = 4  # so few cannot show a wandering or tilted floor
LONE_STEP_M = 0.05  # so among them this rise is a step
TREAD_M = 0.12  # no foot finds a new level without going this far
RUNG_M = 0.16  # unless it is this much higher or lower
WANDER_RATIO = 3.0  # between footholds a capture may wander this much faster than it is seen to within them
MOST_WANDER_M = 0.12  # and this far
TRUSTED_STEP_SHARE = 0.35  # of these lengths, when the user says that the ground is uneven
TRUSTED_SLOPE_SHARE = 0.3  # and of the least slope
SLOPE_RAD = radians(3)  # anything gentler is an error of calibration
STAIR_RAD = radians(22)  # anything steeper is a stair
CLIMB_M = 0.12  # the least height of a slope
CLIMB_RISES = 3  # and its fewest rises in a row
CLIMB_GRADE_SHARE = 0.6  # each has this share of the least slope
CLIMB_RISE_M = 0.005  # and this much more
CLIMB_ONE_RISE_SHARE = 0.6  # none makes up more of the whole
SLOPE_NEIGHBOURS = 3  # footholds on each side to which a slope is fitted
SLOPE_SPREAD_M = 0.15  # footholds that spread less in some direction say little of the slope along it
TILT_SPREAD_M = 0.3  # the same for a tilted floor
TILT_RAD = radians(1)  # the least tilt of a floor
TILT_MISFIT_SHARE = 0.5  # of the rises, which the tilt may leave unexplained
SLOPING_SOLE_RAD = radians(3.9), radians(26.4)  # a slope lasts while the soles' tilt is between these
SLOPING_SOLE_S = 0.12  # a foot that rests for less takes its neighbour's slope
BUMP_M = 0.025  # a foothold further from its step's level keeps its own height
SOLE_OFFSET_M = 0.04  # the most that one sole may rest above another on the same floor

# The floor and the soles (analysis.py)
TRAVEL_M = 0.2  # a body that goes no further climbs nothing
HIGHEST_BALL_M = 0.06  # feet that rest no higher than this above the file's zero stand on it
LOWEST_BALL_M = 0.002  # nor further below it than this
DEEPEST_SHOE_M = 0.25  # hand-keyed shoes dig this far into their floor
ON_STAGE_SHARE = 0.1  # of the frames in which shoes must be that near a level for it to be their floor
CLEAN_M_S = 0.003  # only planted feet that are this still show where their heels are
RUNNING_STANCE_S = 0.4  # a take with no longer contact may never show a flat foot
SHORT_TAKE_S = 1.5  # nor may a take that is shorter than this
