import { Info, TriangleAlert } from 'lucide-react';
import { type SourceProblem, SourceProblemsSchema } from '../../../protocol/sources';
import { useOpenSources } from './use-open-sources';
import { useRelayJson } from './use-relay-json';
import './sources.css';

const POLL_INTERVAL_MS = 3_000;
const PROBLEM_LABELS: Record<SourceProblem, string> = {
  disconnected: 'Input disconnected',
  no_dbc: 'No DBC file',
  rejected: 'Messages rejected',
  unread: 'Topic not read',
  undefined_ids: 'Unknown CAN ids',
  skipped: 'Values skipped',
};
/** A healthy car may have these all day, so they are not shown as a warning. */
const MINOR_PROBLEMS = new Set<SourceProblem>(['undefined_ids', 'skipped']);

/** Names the most serious problem of the relay's sources, and opens the Sources view. */
export default function ProblemIndicator() {
  const openSources = useOpenSources();
  const { body, errorMessage } = useRelayJson('/live/sources/problems', SourceProblemsSchema, POLL_INTERVAL_MS);
  const [problem] = body?.problems ?? [];
  // The connection's own indicator reports a relay that does not respond.
  if (!problem || errorMessage) return null;
  const isMinor = MINOR_PROBLEMS.has(problem);
  return (
    <button type="button" className="button source-problem" data-minor={isMinor} onClick={openSources}>
      {isMinor ? <Info aria-hidden /> : <TriangleAlert aria-hidden />}
      <span>Sources: {PROBLEM_LABELS[problem]}</span>
    </button>
  );
}
