import { Layers, X } from 'lucide-react';
import { useEffect } from 'react';
import { useFrameLoop } from '../../rendering/frame-loop';
import { Swatch } from '../../rendering/traces/legend';
import { useSignalStyles } from '../../rendering/traces/signal-styles';
import { useSessions } from '../../session/session-manager';
import { useDialogs } from '../../ui/dialog-store';
import { IconButton } from '../../ui/icon-button';
import './compare.css';
import { ComparisonDialog } from './lazy-dialog';
import { OffsetField } from './offset-field';
import { syncComparison } from './sync-comparison';
import { useRunRows } from './use-comparison';

/** Names the runs that are on screen. It is mounted, and keeps the overlays up to date, while any run is compared. */
export default function ComparisonBar() {
  const sessions = useSessions();
  const styles = useSignalStyles();
  const frameLoop = useFrameLoop();
  const dialogs = useDialogs();
  const rows = useRunRows();
  useEffect(() => syncComparison(sessions, styles, frameLoop), [sessions, styles, frameLoop]);
  return (
    <section className="compare-bar" aria-label="Compared runs">
      <ul>
        {rows.map((row) => (
          <li key={row.label}>
            <Swatch trace={row.line} />
            <span className="compare-name" title={row.session.source.name}>
              {row.label}
            </span>
            {row.compared ? (
              <>
                <OffsetField row={row} />
                <IconButton icon={X} label={`Close ${row.label}`} onClick={row.close} />
              </>
            ) : (
              <span className="hint">main</span>
            )}
          </li>
        ))}
      </ul>
      <button type="button" className="button" onClick={() => dialogs.open(<ComparisonDialog />)}>
        <Layers aria-hidden /> Compare
      </button>
    </section>
  );
}
