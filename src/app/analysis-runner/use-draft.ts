/** Hooks that let the editors evaluate a definition before it is saved. */

import { useEffect, useMemo, useReducer } from 'react';
import { useStore } from 'zustand';
import { getRequiredPatterns, VehicleAnalysis } from '../../analysis';
import type { AnalysisConfig } from '../../analysis/definitions';
import { LAP_CHANNEL_NAMES } from '../../analysis/laps/channel-names';
import type { DefinitionStatus } from '../../analysis/results';
import { compilePatterns } from '../../protocol/glob';
import { describeUnmatchedPatterns, findUnmatchedPatterns } from '../../protocol/unknown-names';
import { useKnownSignalNames } from '../session/known-signals';
import { useActiveSession } from '../session/session-manager';
import { useWorkspace } from '../workspace/workspace';
import { formatNameList } from './format-names';
import { useSetup } from './setup/use-setup';
import { useAnalysisResults } from './use-analysis-results';

const REFRESH_INTERVAL_MS = 500;
/** Each change of patterns reopens the live stream, so changes are debounced while the user types. */
const TYPING_DEBOUNCE_MS = 500;

/**
 * Returns the selected vehicle's analysis, or an empty one until a vehicle has data. It renders twice a second, because
 * signals become stale over time.
 */
export function useEditorAnalysis() {
  const channels = useStore(useWorkspace(), ({ layout }) => layout.channels);
  const [results] = useAnalysisResults('chosen');
  useSetup();
  const [, forceRender] = useReducer((count: number) => count + 1, 0);
  const idleAnalysis = useMemo(() => {
    const analysis = new VehicleAnalysis([]);
    analysis.configure({ channels });
    return analysis;
  }, [channels]);
  useEffect(() => {
    const timer = setInterval(forceRender, REFRESH_INTERVAL_MS);
    return () => clearInterval(timer);
  }, []);
  return { analysis: results?.analysis ?? idleAnalysis, vehicle: results?.vehicle };
}

/** The names that a definition may use: the cars' signals and the math channels. */
export function useUsableNames(): string[] {
  const channels = useStore(useWorkspace(), ({ layout }) => layout.channels);
  const knownNames = useKnownSignalNames();
  const hasLaps = useStore(useWorkspace(), ({ layout }) => layout.laps !== undefined);
  return useMemo(
    () => [...new Set([...channels.map(({ name }) => name), ...knownNames, ...(hasLaps ? LAP_CHANNEL_NAMES : [])])],
    [channels, knownNames, hasLaps],
  );
}

/** Subscribes to the known signals that `draft` uses while the editor is mounted. */
export function useDraftSignals(draft: AnalysisConfig, knownNames: readonly string[]): void {
  const { subscriptions } = useActiveSession();
  const patterns = getRequiredPatterns(draft).filter((pattern) => knownNames.some(compilePatterns([pattern])));
  const patternsJson = JSON.stringify(patterns);
  useEffect(() => {
    const timer = setTimeout(
      () => subscriptions.declare('draft', { patterns: JSON.parse(patternsJson) }),
      TYPING_DEBOUNCE_MS,
    );
    return () => clearTimeout(timer);
  }, [subscriptions, patternsJson]);
  useEffect(() => () => subscriptions.declare('draft', { patterns: [] }), [subscriptions]);
}

/**
 * Returns the reason that a definition has no result, or an empty string if it has one. `names` are the usable names:
 * a missing signal that is not among them is probably mistyped.
 */
export function describeDefinitionStatus(
  { error, missingSignals, setupProblem }: DefinitionStatus,
  names: readonly string[],
): string {
  if (setupProblem) return describeSetupProblem(setupProblem);
  if (error || missingSignals.length === 0) return error?.message ?? '';
  return (
    describeUnmatchedPatterns(listUnknownSignals(missingSignals, names), names) ??
    `Waiting for ${formatNameList(missingSignals)}`
  );
}

export function describeSetupProblem(problem: string): string {
  return `No result, because ${problem}. Edit it in “Run set-up”.`;
}

function listUnknownSignals(missingSignals: readonly string[], names: readonly string[]): string[] {
  return missingSignals.filter((name) => !names.includes(name));
}

/** Whether a definition has an error, lacks a set-up constant, or uses a signal that matches none of `names`. */
export function hasDefinitionProblem(
  { error, missingSignals, setupProblem }: DefinitionStatus,
  names: readonly string[],
): boolean {
  return (
    (error ?? setupProblem) !== undefined ||
    (names.length > 0 && findUnmatchedPatterns(listUnknownSignals(missingSignals, names), names).length > 0)
  );
}
