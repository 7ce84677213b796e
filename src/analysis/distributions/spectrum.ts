/** Amplitude spectra by Welch's method, with a Hann window and half-overlapping segments. */
import FFT from 'fft.js';
import { isConnectedToPrevious } from '../../series/sample-interval';
import type { Series } from '../../series/series';
import type { Span } from '../../time/span';
import { SECOND_US } from '../../time/units';

const MIN_SEGMENT_POWER = 4;
const MAX_SEGMENT_POWER = 16;
/** Interpolation adds this many samples on each side, but none that is so near its neighbour that it would amplify noise. */
const MAX_EXTRA_PAIRS = 2;
const MIN_INTERVAL_RATIO = 0.3;
const MAX_PEAKS = 3;
/** A peak must be this many times the median amplitude, and this share of the highest peak. */
const MIN_PEAK_TO_MEDIAN = 4;
const MIN_PEAK_SHARE = 0.1;
/** A ripple on a slope is not a peak. */
const MAX_VALLEY_SHARE = 0.6;

export interface SpectralPeak {
  frequencyHz: number;
  amplitude: number;
}

export interface Spectrum {
  /** The spacing of `amplitudes`, whose first is at 0 Hz. */
  binWidthHz: number;
  /** In the signal's unit. A sine at the centre of a bin has its own amplitude there. */
  amplitudes: Float64Array;
  /** Highest first. */
  peaks: SpectralPeak[];
}

/** The inclusive index range of samples that have no gap between them. */
type IndexRange = [firstIndex: number, lastIndex: number];

function findContinuousRanges(series: Series, { fromUs, toUs }: Span): IndexRange[] {
  const ranges: IndexRange[] = [];
  const endIndex = series.findIndexAtOrAfter(toUs);
  for (let index = series.findIndexAtOrAfter(fromUs) + 1; index < endIndex; index++) {
    if (!isConnectedToPrevious(series, index)) continue;
    const last = ranges.at(-1);
    if (last?.[1] === index - 1) last[1] = index;
    else ranges.push([index - 1, index]);
  }
  return ranges;
}

/** Evaluates at `atUs` the polynomial through the samples from `firstIndex` to `lastIndex`, whose times must differ. */
function interpolatePolynomial(
  { timeUs, values }: Series,
  firstIndex: number,
  lastIndex: number,
  atUs: number,
): number {
  let sum = 0;
  for (let index = firstIndex; index <= lastIndex; index++) {
    let numerator = 1;
    let denominator = 1;
    for (let other = firstIndex; other <= lastIndex; other++) {
      if (other === index) continue;
      numerator *= atUs - timeUs[other]!;
      denominator *= timeUs[index]! - timeUs[other]!;
    }
    sum += ((values[index]! - values[firstIndex]!) * numerator) / denominator;
  }
  return values[firstIndex]! + sum;
}

/**
 * Interpolates at every `stepUs` from the first sample. A straight line between two samples would lose up to 29% of a
 * sine at a quarter of the sample rate, so it uses up to six.
 */
function resample(series: Series, [firstIndex, lastIndex]: IndexRange, stepUs: number): Float64Array {
  const { timeUs, values } = series;
  const isWideInterval = (index: number) =>
    index >= firstIndex && index < lastIndex && timeUs[index + 1]! - timeUs[index]! >= MIN_INTERVAL_RATIO * stepUs;
  const resampled = new Float64Array(Math.floor((timeUs[lastIndex]! - timeUs[firstIndex]!) / stepUs + 1e-6) + 1);
  let index = firstIndex;
  for (let step = 0; step < resampled.length; step++) {
    const atUs = timeUs[firstIndex]! + step * stepUs;
    while (index < lastIndex - 1 && timeUs[index + 1]! <= atUs) index++;
    if (atUs === timeUs[index] || timeUs[index + 1] === timeUs[index]) {
      resampled[step] = values[index]!;
      continue;
    }
    let extraCount = 0;
    while (
      extraCount < MAX_EXTRA_PAIRS &&
      isWideInterval(index) &&
      isWideInterval(index - extraCount - 1) &&
      isWideInterval(index + extraCount + 1)
    )
      extraCount++;
    resampled[step] = interpolatePolynomial(
      series,
      index - extraCount,
      index + 1 + extraCount,
      Math.min(atUs, timeUs[index + 1]!),
    );
  }
  return resampled;
}

function computeMeanAmplitudes(blocks: readonly Float64Array[], size: number): Float64Array {
  const fft = new FFT(size);
  const hannWindow = Float64Array.from({ length: size }, (_, index) => Math.sin((Math.PI * index) / size) ** 2);
  const input = new Float64Array(size);
  const output = new Float64Array(2 * size);
  const powers = new Float64Array(size / 2);
  let segmentCount = 0;
  for (const block of blocks) {
    for (let start = 0; start + size <= block.length; start += size / 2, segmentCount++) {
      let weightedSum = 0;
      for (let index = 0; index < size; index++) weightedSum += block[start + index]! * hannWindow[index]!;
      // The window's values sum to half its size.
      const mean = weightedSum / (size / 2);
      for (let index = 0; index < size; index++) input[index] = (block[start + index]! - mean) * hannWindow[index]!;
      fft.realTransform(output, input);
      for (let bin = 0; bin < powers.length; bin++) powers[bin]! += output[2 * bin]! ** 2 + output[2 * bin + 1]! ** 2;
    }
  }
  return powers.map((power) => (4 / size) * Math.sqrt(power / segmentCount));
}

/** Under a Hann window, the ratio of a peak's bin to its larger neighbour gives the sine's exact position between them. */
function refinePeak(amplitudes: Float64Array, bin: number, binWidthHz: number): SpectralPeak {
  const direction = amplitudes[bin + 1]! > amplitudes[bin - 1]! ? 1 : -1;
  const ratio = amplitudes[bin + direction]! / amplitudes[bin]!;
  const offset = Math.max(1e-9, (2 * ratio - 1) / (ratio + 1));
  const gain = Math.sin(Math.PI * offset) / (Math.PI * offset * (1 - offset ** 2));
  return { frequencyHz: (bin + direction * offset) * binWidthHz, amplitude: amplitudes[bin]! / gain };
}

/** Whether the amplitudes fall well below that of `bin`, in `direction`, before they exceed it. */
function fallsAway(amplitudes: Float64Array, bin: number, direction: 1 | -1): boolean {
  let index = bin + direction;
  while (amplitudes[index]! <= amplitudes[bin]!) {
    if (amplitudes[index]! < MAX_VALLEY_SHARE * amplitudes[bin]!) return true;
    index += direction;
  }
  return false;
}

function findPeaks(amplitudes: Float64Array, binWidthHz: number, noiseFloor: number): SpectralPeak[] {
  const sorted = amplitudes.toSorted();
  const minAmplitude = Math.max(noiseFloor, MIN_PEAK_TO_MEDIAN * sorted[sorted.length >> 1]!);
  // A slow trend, which the mean does not remove, peaks in bin 1.
  const isPeak = (bin: number) =>
    bin > 1 &&
    amplitudes[bin]! > Math.max(minAmplitude, amplitudes[bin - 1]!) &&
    fallsAway(amplitudes, bin, -1) &&
    fallsAway(amplitudes, bin, 1);
  const peaks = Array.from(amplitudes.keys().filter(isPeak), (bin) => refinePeak(amplitudes, bin, binWidthHz)).sort(
    (a, b) => b.amplitude - a.amplitude,
  );
  return peaks.filter(({ amplitude }) => amplitude >= MIN_PEAK_SHARE * peaks[0]!.amplitude).slice(0, MAX_PEAKS);
}

/**
 * Returns the spectrum of `series` in `span`, or undefined if it has too few consecutive samples. The samples are
 * resampled at their mean rate, and no segment includes a gap. The bins are at most `resolutionHz` wide, unless the
 * longest part without a gap is too short for that. Bins above `maxHz` are omitted.
 */
export function computeSpectrum(
  series: Series,
  span: Span,
  resolutionHz: number,
  maxHz = Number.POSITIVE_INFINITY,
): Spectrum | undefined {
  const ranges = findContinuousRanges(series, span);
  const intervalCount = ranges.reduce((total, [first, last]) => total + last - first, 0);
  const stepUs =
    ranges.reduce((total, [first, last]) => total + series.timeUs[last]! - series.timeUs[first]!, 0) / intervalCount;
  if (!(stepUs > 0)) return undefined;
  const blocks = ranges.map((range) => resample(series, range, stepUs));
  const rateHz = SECOND_US / stepUs;
  const maxPower = Math.floor(Math.log2(blocks.reduce((longest, { length }) => Math.max(longest, length), 0)));
  if (maxPower < MIN_SEGMENT_POWER) return undefined;
  const size =
    2 **
    Math.min(maxPower, MAX_SEGMENT_POWER, Math.max(MIN_SEGMENT_POWER, Math.ceil(Math.log2(rateHz / resolutionHz))));
  const amplitudes = computeMeanAmplitudes(blocks, size).subarray(0, Math.floor((maxHz * size) / rateHz) + 1);
  if (!amplitudes.every(Number.isFinite)) return undefined;
  const roundingNoise = 1e-12 * Math.abs(blocks[0]![0]!);
  return { binWidthHz: rateHz / size, amplitudes, peaks: findPeaks(amplitudes, rateHz / size, roundingNoise) };
}
