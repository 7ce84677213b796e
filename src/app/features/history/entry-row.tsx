import { Layers, NotebookPen, Trash2 } from 'lucide-react';
import { type ReactNode, useEffect, useEffectEvent, useState } from 'react';
import { RUN_TEXT_LIMITS } from '../../../protocol/history';
import { formatDuration, formatElapsed, formatTimeOfDay } from '../../ui/format';
import { IconButton } from '../../ui/icon-button';
import type { Job } from '../../ui/job';
import type { ListEntry } from './list-entries';

interface EntryRowProps {
  entry: ListEntry;
  /** Starts a job that opens a session and closes the list. */
  startOpening: Job['start'];
  /** Shows the error of an edit that failed. */
  onError(error: Error): void;
  /** Set for a run that can be merged. */
  selection?: { isSelected: boolean; onChange(isSelected: boolean): void } | undefined;
  renderDetails?: ((onDone: () => void) => ReactNode) | undefined;
}

/** Saves the name when the field loses focus, on Enter, and when the list is closed. */
function NameInput({ entry, onError }: Pick<EntryRowProps, 'entry' | 'onError'>) {
  const [draft, setDraft] = useState<{ text: string; previousName: string; isSaving?: boolean }>();
  const saveName = () => {
    if (!draft || draft.isSaving) return;
    const savingDraft = { ...draft, isSaving: true };
    setDraft(savingDraft);
    entry.rename!(draft.text.trim(), draft.previousName).then(
      () => setDraft((current) => (current === savingDraft ? undefined : current)),
      (error: Error) => {
        setDraft((current) => (current === savingDraft ? draft : current));
        onError(error);
      },
    );
  };
  const saveOnUnmount = useEffectEvent(saveName);
  useEffect(() => () => saveOnUnmount(), []);
  return (
    <input
      className="input"
      aria-label="Name"
      maxLength={RUN_TEXT_LIMITS.name}
      value={draft?.text ?? entry.name}
      placeholder={entry.run ? 'Unnamed run' : entry.vehicles.join(', ')}
      onChange={({ target }) =>
        setDraft({
          text: target.value,
          previousName: draft?.isSaving ? draft.text.trim() : (draft?.previousName ?? entry.name),
        })
      }
      onBlur={saveName}
      onKeyDown={({ key }) => key === 'Enter' && saveName()}
    />
  );
}

export function EntryRow({ entry, startOpening, onError, selection, renderDetails }: EntryRowProps) {
  const { name, vehicles, origin, note, fromUs, toUs, run, remove } = entry;
  const [isConfirmingDelete, setConfirmingDelete] = useState(false);
  const [isExpanded, setExpanded] = useState(false);
  const startText = formatTimeOfDay(fromUs);
  const deleteEntry = () => {
    setConfirmingDelete(false);
    remove?.().catch(onError);
  };
  return (
    <li className="entry" aria-label={`${name || vehicles.join(', ')}, ${startText}`}>
      <span className="entry-select">
        {selection && (
          <input
            type="checkbox"
            aria-label="Select to merge"
            checked={selection.isSelected}
            onChange={({ target }) => selection.onChange(target.checked)}
          />
        )}
      </span>
      <span className="entry-name">
        {entry.rename ? <NameInput entry={entry} onError={onError} /> : name || vehicles.join(', ')}
      </span>
      <span
        className="entry-source"
        title={[vehicles.join(', '), run?.driver, origin, note].filter(Boolean).join(' · ')}
      >
        {vehicles.join(', ')}
        <span>{run?.driver && ` · ${run.driver}`}</span>{' '}
        <span className="hint">{[origin, note].filter(Boolean).join(' · ')}</span>
      </span>
      <span className="entry-time">
        {startText} <span className="hint">{formatDuration(toUs - fromUs)}</span>
      </span>
      <span className="entry-result">
        {run?.bestLapUs !== undefined && (
          <span className="entry-best" title="Best lap">
            <span className="visually-hidden">Best lap </span>
            {formatElapsed(run.bestLapUs)}
          </span>
        )}
        {entry.isRecording && <strong className="entry-active">recording</strong>}
      </span>
      <span className="entry-actions">
        {isConfirmingDelete ? (
          <>
            <button type="button" className="button" onClick={deleteEntry}>
              Delete permanently
            </button>
            <button type="button" className="button quiet" onClick={() => setConfirmingDelete(false)}>
              No
            </button>
          </>
        ) : (
          <>
            {entry.controls}
            {renderDetails && (
              <IconButton
                icon={NotebookPen}
                label="Details"
                aria-expanded={isExpanded}
                onClick={() => setExpanded(!isExpanded)}
              />
            )}
            {remove && <IconButton icon={Trash2} label="Delete" onClick={() => setConfirmingDelete(true)} />}
            <IconButton
              icon={Layers}
              label="Compare"
              onClick={() => startOpening((control) => entry.open(control, 'compare'))}
            />
            <button type="button" className="button" onClick={() => startOpening(entry.open)}>
              Open
            </button>
          </>
        )}
      </span>
      {isExpanded && <div className="entry-details">{renderDetails?.(() => setExpanded(false))}</div>}
    </li>
  );
}
