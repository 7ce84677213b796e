import type { ParseDiagnostic } from '../../../logs/types';
import { compilePatterns, type NameMatcher } from '../../../protocol/glob';
import { createEmptyRange } from '../../../series/extremes';
import { DEFINITIONS_STATE_NAME, fromStoredDefinitions } from '../../session/recorded-definitions';
import { Session } from '../../session/session';
import type { OpenMode, SessionManager } from '../../session/session-manager';
import { iterateAllSeries } from '../../session/telemetry';
import { createYielder, yieldToEventLoop } from '../../ui/yield';
import { getCurrentPage, type Workspace } from '../../workspace/workspace';
import { createTemporaryPage, showSession } from '../shared/show-session';
import { LogSource } from './log-source';
import type { SessionMetadata } from './prepare';
import { computeLogStorageKey } from './storage-key';

const INDEX_CHUNK_SAMPLES = 200_000;
/** Signals that are not on the page are indexed after this delay, so that the page is drawn first. */
const BACKGROUND_INDEX_DELAY_MS = 1_000;

/** Creates an empty session to merge a log's samples into. */
export function createLogSession(
  { live }: SessionManager,
  name: string,
  diagnostics: readonly ParseDiagnostic[],
): Session<LogSource> {
  return new Session(live.view.getState().windowUs, (session) => new LogSource(session, name, diagnostics));
}

/**
 * Builds each series' min/max index in chunks. A series otherwise builds it on first use, which for a large log would
 * block the first frame.
 */
async function indexExtremes(
  { telemetry }: Session,
  shouldIndex: NameMatcher,
  yieldIfDue: () => Promise<void>,
): Promise<void> {
  for (const { name, series } of iterateAllSeries(telemetry.getState())) {
    for (let from = 0; shouldIndex(name) && from < series.length; from += INDEX_CHUNK_SAMPLES) {
      series.extendValueRange(createEmptyRange(), from, Math.min(from + INDEX_CHUNK_SAMPLES, series.length));
      await yieldIfDue();
    }
  }
}

/** Completes `session` with `metadata`, and shows it as `showSession` does. */
export async function showLog(
  { sessions, workspace }: { sessions: SessionManager; workspace: Workspace },
  session: Session<LogSource>,
  metadata: SessionMetadata,
  signal: AbortSignal,
  mode?: OpenMode,
) {
  const { telemetry, vehicleSelection, source } = session;
  const { descriptions, coverage, persistedState } = metadata;
  telemetry.setState({ descriptions, coverage, hasCatalogue: true });
  vehicleSelection.setState({ vehicles: [...telemetry.getState().vehicles.keys()] });
  source.storageKey ??= computeLogStorageKey(telemetry.getState());
  session.persistedState.restore(persistedState);
  const recordedDefinitions = fromStoredDefinitions(persistedState[DEFINITIONS_STATE_NAME]);
  if (recordedDefinitions) session.analysis.setState({ recordedDefinitions, isRequested: true });
  else if (persistedState[DEFINITIONS_STATE_NAME]) session.analysis.setState({ hasUnreadableDefinitions: true });
  source.initializeSpan();
  const { panels } = createTemporaryPage(workspace, session, 'Log') ?? getCurrentPage(workspace.getState());
  await indexExtremes(session, compilePatterns(panels.flatMap(({ signals }) => signals)), createYielder(signal));
  await yieldToEventLoop();
  signal.throwIfAborted();

  showSession({ sessions, workspace }, session, 'Log', mode);
  // Lets the page render in this task, and whatever the caller shows next in a later one.
  await yieldToEventLoop();
  const indexRemainingSignals = () =>
    indexExtremes(session, () => true, createYielder(session.closeSignal)).catch((error: unknown) => {
      if (!session.closeSignal.aborted) throw error;
    });
  setTimeout(indexRemainingSignals, BACKGROUND_INDEX_DELAY_MS);
}
