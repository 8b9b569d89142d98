"""How high a recording's sound reaches, whatever rate it was saved at."""

import numpy as np
import scipy

from dysgrade.audio.clip import SAMPLE_RATE

FRAME = 512  # samples
BLOCK = 60 * SAMPLE_RATE  # analysed at once, which bounds the memory
LOWEST_EDGE_HZ, HIGHEST_EDGE_HZ, STEP_HZ = 3000, 7000, 250
BELOW_HZ, SLOPE_HZ = 500, 500  # the band under an edge, and the room that a filter needs to fall
CLIFF_DB = 35.0  # a vowel's own spectrum can fall by 30 past its last formant
EMPTY_DB, STEP_TO_NOTHING_DB = -137.0, 12.0  # rounding to 16 bits leaves -140 dB a hertz


def bandwidth(audio: np.ndarray) -> float:
    """The frequency in Hz beyond which a filter has left nothing; 8,000 without such an edge."""
    if len(audio) < FRAME:
        return SAMPLE_RATE / 2
    powers = []
    for block in np.array_split(audio, len(audio) // BLOCK + 1):
        hz, power = scipy.signal.welch(block.astype(float), SAMPLE_RATE, "blackmanharris", FRAME)
        powers.append(power)
    level = 10 * np.log10(np.mean(powers, axis=0) + 1e-20)
    for edge in range(HIGHEST_EDGE_HZ, LOWEST_EDGE_HZ - 1, -STEP_HZ):
        beyond = np.percentile(level[hz > edge + SLOPE_HZ], 90)
        drop = np.median(level[(hz > edge - BELOW_HZ) & (hz <= edge)]) - beyond
        if drop > (CLIFF_DB if beyond > EMPTY_DB else STEP_TO_NOTHING_DB):
            return float(edge)
    return SAMPLE_RATE / 2
