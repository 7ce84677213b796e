import type { ParseDiagnostic } from '../../../logs/types';
import { useDialogs } from '../../ui/dialog-store';
import { Modal } from '../../ui/modal';
import './log.css';
import type { LogSource } from '../../sources/log/log-source';

const HEADINGS: [ParseDiagnostic['kind'], string][] = [
  ['understood', 'Understood'],
  ['changed', 'Changed'],
  ['left out', 'Left out'],
];

/** Lists how a log file was interpreted, and what was changed or left out. */
export default function LogDiagnosticsDialog({ source: { name, diagnostics } }: { source: LogSource }) {
  const dialogs = useDialogs();
  return (
    <Modal title={name} onClose={dialogs.close}>
      <div className="form">
        {HEADINGS.map(([kind, heading]) => {
          const texts = new Set(diagnostics.filter((diagnostic) => diagnostic.kind === kind).map(({ text }) => text));
          return (
            texts.size > 0 && (
              <section key={kind} className="log-diagnostics" aria-label={heading} data-kind={kind}>
                <h3>{heading}</h3>
                <ul>
                  {[...texts].map((text) => (
                    <li key={text}>{text}</li>
                  ))}
                </ul>
              </section>
            )
          );
        })}
        <div className="row actions">
          <button type="button" className="button primary" onClick={dialogs.close}>
            View the log
          </button>
        </div>
      </div>
    </Modal>
  );
}
