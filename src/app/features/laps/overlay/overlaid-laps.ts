import { shallow } from 'zustand/vanilla/shallow';
import type { LapSettings } from '../../../../analysis/definitions';
import { getLapSignals } from '../../../../analysis/laps/settings';
import { truncateTrace } from '../../../../analysis/laps/trace';
import type { Lap, LapTrace } from '../../../../analysis/results';
import { convertValue } from '../../../../analysis/units';
import { MAIN_OVERLAY_COLOUR } from '../../../rendering/traces/overlays';
import type { Trace } from '../../../rendering/traces/traces';
import type { AnalysisResults } from '../../../session/analysis';
import type { Palette } from '../../../ui/theme';
import type { LapOrigin, ReferenceLap } from '../references';
import { findAlarmMarks } from './alarm-marks';
import type { ExtraLap } from './extra-laps';
import { LapComparison } from './lap-comparison';
import type { OverlaidLaps } from './renderer';

/** A running lap is refreshed at most this often, since each refresh repaints the whole canvas. */
const REFRESH_INTERVAL_MS = 450;

export interface LapSelection {
  results: AnalysisResults;
  lap: Lap | undefined;
  /** The main lap is shown up to this time on the shared axis. */
  untilUs: number;
  reference: ReferenceLap;
  /** `option` is undefined if the lap is no longer listed. */
  extras: (ExtraLap & { option: ReferenceLap | undefined })[];
}

/** Returns the lap with the signals of `traces`, in their order and their units. A stored lap has its own signals. */
function getMatchingTrace(option: ReferenceLap | undefined, traces: readonly Trace[]): LapTrace | undefined {
  const lapTrace = option?.getTrace(traces.map(({ name }) => name));
  const signals = traces.map(({ name }) => {
    const values = lapTrace?.signals.find((signal) => signal.name === name)?.values ?? [];
    const conversion = option?.origin?.run?.conversions.get(name);
    return { name, values: conversion ? values.map((value) => convertValue(conversion, value)) : values };
  });
  return lapTrace && { ...lapTrace, signals };
}

/** Compares the extra laps with the reference. Of the main lap, the result depends only on whether it is an out lap. */
function compareOtherLaps(
  { results, lap, reference, extras }: LapSelection,
  traces: readonly Trace[],
  pointCount: number | undefined,
) {
  // An out lap does not start at the line, so its distances cannot be compared with another lap's.
  const referenceTrace = lap?.number ? getMatchingTrace(reference, traces) : undefined;
  return {
    referenceLap: referenceTrace && new LapComparison(results.vehicle, referenceTrace, undefined, 2),
    extras: extras.map(({ option, colour, dashIndex }) => {
      const trace = getMatchingTrace(option, traces);
      const comparison = trace && new LapComparison(results.vehicle, trace, referenceTrace, pointCount);
      return { comparison, colour, dashIndex, label: option?.shortLabel ?? option?.label ?? '' };
    }),
  };
}

type OtherLaps = ReturnType<typeof compareOtherLaps>;

function addMainLap(
  selection: LapSelection,
  others: OtherLaps,
  names: string[],
  pointCount: number | undefined,
): OverlaidLaps {
  const { results, lap, untilUs, reference } = selection;
  const { analysis, vehicle } = results;
  const { extras, referenceLap } = others;
  const wholeTrace = lap && analysis.getLapTrace(lap.startUs, names);
  const trace = wholeTrace && truncateTrace(wholeTrace, untilUs - vehicle.clock.offsetUs);
  const main = trace && new LapComparison(vehicle, trace, referenceLap?.lap, pointCount);
  const findMarks = (
    comparison: LapComparison | undefined,
    origin: Pick<LapOrigin, 'analysis'> | undefined,
    colour: keyof Palette,
  ) =>
    comparison && origin
      ? findAlarmMarks(comparison, origin.analysis.getAlarmEvents()).map((mark) => ({ ...mark, colour }))
      : [];
  return {
    ...others,
    main,
    alarms: [
      ...findMarks(main, results, extras.length > 0 ? MAIN_OVERLAY_COLOUR : 'text'),
      ...extras.flatMap(({ comparison, colour }, index) =>
        findMarks(comparison, selection.extras[index]!.option?.origin, colour),
      ),
      ...findMarks(referenceLap, reference.origin, 'stale'),
    ],
    lengthM: Math.max(main?.lengthM ?? 0, ...extras.map(({ comparison }) => comparison?.lengthM ?? 0)),
  };
}

/** Returns a key that changes when laps are timed again, or the lap gains or loses samples of the signals `names` before `maxUs`. */
function getSampleKey(
  origin: LapOrigin | undefined,
  names: readonly string[],
  maxUs = Number.POSITIVE_INFINITY,
): string {
  if (!origin) return '';
  const { startUs, endUs = maxUs } = origin.lap;
  return [
    origin.analysis.revisions.laps,
    startUs,
    endUs,
    names.map((name) => origin.vehicle.signals.get(name)?.findIndexAtOrAfter(Math.min(endUs, maxUs))),
  ].join();
}

/** Holds the overlaid laps. A change of the user's applies at once, and new samples at most every `REFRESH_INTERVAL_MS`. */
export class OverlaidLapsCache {
  laps: OverlaidLaps | undefined;
  private others: { inputs: unknown[]; sampleKey: string; laps: OtherLaps } | undefined;
  private main = { inputs: [] as unknown[], sampleKey: '', atMs: 0 };

  update(
    selection: LapSelection,
    traces: readonly Trace[],
    settings: LapSettings,
    pointCount: number | undefined,
  ): OverlaidLaps {
    const { results, lap, untilUs, reference, extras } = selection;
    const atMs = performance.now();
    const isRefreshDue = atMs - this.main.atMs >= REFRESH_INTERVAL_MS;
    const needsUpdate = (
      cached: { inputs: unknown[]; sampleKey: string } | undefined,
      inputs: unknown[],
      sampleKey: string,
    ) => !cached || !shallow(cached.inputs, inputs) || (isRefreshDue && cached.sampleKey !== sampleKey);
    const names = traces.map(({ name }) => name);
    const inputNames = [...names, ...getLapSignals(settings)];

    const options = [reference, ...extras.map(({ option }) => option)];
    const otherInputs = [
      ...[traces, settings, results.analysis, pointCount, Boolean(lap?.number)],
      ...options.flatMap((option) => [option?.key, option?.label, option?.origin?.run?.conversions.size]),
    ];
    const otherKey = options.map((option) => getSampleKey(option?.origin, inputNames)).join();
    if (needsUpdate(this.others, otherInputs, otherKey))
      this.others = { inputs: otherInputs, sampleKey: otherKey, laps: compareOtherLaps(selection, traces, pointCount) };

    const inputs = [this.others, lap?.startUs, untilUs];
    const { revisions } = results.analysis;
    const lapKey = getSampleKey(lap && { ...results, lap }, inputNames, untilUs - results.vehicle.clock.offsetUs);
    const sampleKey = [revisions.alarms, lapKey].join();
    if (needsUpdate(this.main, inputs, sampleKey)) {
      this.main = { inputs, sampleKey, atMs };
      this.laps = addMainLap(selection, this.others!.laps, names, pointCount);
    }
    return this.laps!;
  }
}
