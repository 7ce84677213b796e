import type { FormEvent } from 'react';
import { useStore } from 'zustand';
import { compilePatterns } from '../../../protocol/glob';
import { isEqual } from '../../../util/equality';
import { formatMatchCount, useKnownSignalNames } from '../../session/known-signals';
import { useUnsavedWork } from '../../ui/dialog-guard';
import { useDialogs } from '../../ui/dialog-store';
import { PatternsField } from '../../ui/fields';
import { Modal } from '../../ui/modal';
import { useNameWarning } from '../../ui/use-name-warning';
import { useMergedDraft } from '../../workspace/use-merged-draft';
import { useWorkspace } from '../../workspace/workspace';

function SubscriptionsForm() {
  const workspace = useWorkspace();
  const dialogs = useDialogs();
  const knownNames = useKnownSignalNames();
  const savedSignals = useStore(workspace, ({ layout }) => layout.signals);
  const [{ signals }, setDraft] = useMergedDraft({ signals: savedSignals }, { signals: savedSignals });
  useUnsavedWork(isEqual(signals, savedSignals) ? undefined : 'The changed list is not saved.');
  const warning = useNameWarning(signals, knownNames);
  const handleSubmit = (event: FormEvent) => {
    event.preventDefault();
    workspace.edit((layout) => ({ ...layout, signals }));
    dialogs.close();
  };
  return (
    <form className="form" onSubmit={handleSubmit}>
      <p className="hint">
        These signals are received even if no panel shows them, so you can review and export them later.
      </p>
      <PatternsField
        label="Signals"
        placeholder="Names or wildcards, such as bms_*"
        value={signals}
        onChange={(patterns) => setDraft({ signals: patterns })}
        warning={warning}
        hint={
          signals.length === 0
            ? 'Separate them with commas.'
            : formatMatchCount(knownNames.filter(compilePatterns(signals)).length, knownNames.length)
        }
      />
      <div className="row actions">
        <button type="submit" className="button primary">
          Collect
        </button>
      </div>
    </form>
  );
}

export default function SubscriptionsDialog() {
  return (
    <Modal title="Signals to collect" onClose={useDialogs().close}>
      <SubscriptionsForm />
    </Modal>
  );
}
