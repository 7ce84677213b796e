import type { RelayHistoryClient } from '../../../client/servers/relay/history-client';
import type { Span } from '../../../time/span';

interface RelayDownloadsProps {
  relay: RelayHistoryClient;
  vehicleIds: readonly string[];
  span: Span | undefined;
  format: 'csv' | 'parquet';
}

/** Links to the relay's own export, which has no size limit. */
export function RelayDownloads({ relay, vehicleIds, span, format }: RelayDownloadsProps) {
  if (!span) return null;
  return (
    <div className="row actions">
      <p className="hint export-count">The relay can export every signal of this span, without math channels.</p>
      {vehicleIds.map((vehicle) => (
        <a key={vehicle} className="button" href={relay.getExportUrl({ vehicle, ...span }, format)} download>
          Download {vehicle} from the relay
        </a>
      ))}
    </div>
  );
}
