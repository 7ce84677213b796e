import { SourcesReportSchema } from '../../../protocol/sources';
import { SendInstructions } from './send-instructions';
import { SourceList } from './source-list';
import { useRelayJson } from './use-relay-json';

const POLL_INTERVAL_MS = 1_000;

/** What the relay reads and what it could not use. Until it has a sample, also how to send one. */
export function SourcesView({ isWelcome }: { isWelcome?: boolean }) {
  const { body: report, errorMessage } = useRelayJson('/live/sources', SourcesReportSchema, POLL_INTERVAL_MS);
  return (
    <div className="sources">
      {errorMessage && (
        <p className="warning" role="alert">
          The relay did not list its sources ({errorMessage}). {report && 'This list is out of date. '}Trying again.
        </p>
      )}
      {!report && !errorMessage && <p className="hint">Asking the relay…</p>}
      {report && (
        <>
          {!report.hasSamples && <p className="hint">The relay is running. A car appears with its first sample.</p>}
          {!report.broker.isConnected && (
            <p className="warning">The relay has lost its broker, and is trying to reach it again.</p>
          )}
          <SourceList report={report} />
          {!isWelcome && (
            <p className="hint">
              Topics read{report.broker.port && ` on port ${report.broker.port}`}: {report.broker.topics.join(', ')}.
              DBC files: {report.dbcFiles.join(', ') || 'none'}.
            </p>
          )}
          {(isWelcome || !report.hasSamples) && <SendInstructions report={report} />}
        </>
      )}
    </div>
  );
}
