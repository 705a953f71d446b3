"""The Guide's instruction for each gesture of the shipped models."""

INSTRUCTIONS = {
    "lift-arms": "Stretch both arms out to the sides, and lift them above your head.",
    "duck": "Bend your knees and crouch, as if to hide.",
    "push-right": "Hold your right hand before your belly, and slide it out to the right.",
    "goggles": "Bring both hands to your eyes, as if putting on goggles.",
    "wind-up": "Make a large circle with both arms: up in front, and down at the sides.",
    "shoot": "Aim a pistol with both hands, arms straight, and fire.",
    "bow": "Bow from the waist, and straighten up again.",
    "throw": "Throw a ball overarm.",
    "had-enough": "Put both hands on your head.",
    "change-weapon": "Reach over your left shoulder, and bring a rifle down in both hands.",
    "beat-both": "Raise both hands, and beat the air a few times.",
    "kick": "Kick forward.",
    "swipe-left": "Sweep one hand across in front of your chest, to your left.",
    "swipe-right": "Sweep one hand across in front of your chest, to your right.",
    "wave": "Lift one hand beside your head, and wave it a few times.",
    "raise-hand": "Raise one hand above your head, and keep it still.",
    "push": "Push one hand straight forward from your chest.",
    "jump": "Jump once, with both feet.",
    "t-pose": "Stretch both arms out to the sides, and hold them there.",
}
