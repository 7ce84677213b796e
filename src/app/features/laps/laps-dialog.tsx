import { type FormEvent, useState } from 'react';
import * as v from 'valibot';
import { type LapSettings, LapSettingsSchema } from '../../../analysis/definitions';
import { isEqual } from '../../../util/equality';
import { useLapSettings } from '../../analysis-runner/use-analysis-results';
import { useDraftSignals, useUsableNames } from '../../analysis-runner/use-draft';
import { useActiveSession } from '../../session/session-manager';
import { useDialogGuard, useUnsavedWork } from '../../ui/dialog-guard';
import { useDialogs } from '../../ui/dialog-store';
import { CheckboxField, NumberField } from '../../ui/fields';
import { Modal } from '../../ui/modal';
import { BudgetFields, StatisticFields } from './statistic-fields';
import { useSaveLapSettings } from './use-save-lap-settings';
import './laps.css';
import { DistanceFields, guessLapCounter, type LapSourceDraft, SourceFields } from './timing-fields';

type LapSettingsDraft = Omit<LapSettings, 'source'> & { source: LapSourceDraft };

function LapsForm() {
  const guard = useDialogGuard();
  const dialogs = useDialogs();
  const { isLive } = useActiveSession().source;
  const saveLapSettings = useSaveLapSettings();
  const savedSettings = useLapSettings();
  const names = useUsableNames();
  const [edits, setEdits] = useState<Partial<LapSettingsDraft>>({});
  const [error, setError] = useState<string>();
  const [savesInLayout, setSavesInLayout] = useState(false);
  const initialDraft: LapSettingsDraft = { source: guessLapCounter(names), ...savedSettings };
  const draft = { ...initialDraft, ...edits };
  useUnsavedWork(isEqual(draft, initialDraft) ? undefined : 'The changes to the lap settings are not saved.');
  const updateDraft = (change: Partial<LapSettingsDraft>) => setEdits({ ...edits, ...change });
  const { source } = draft;
  // Subscribes to the GPS signals, because placing a start line needs the car's position.
  const distance =
    source.kind === 'line'
      ? ({ kind: 'gps', latitude: source.latitude, longitude: source.longitude } as const)
      : undefined;
  useDraftSignals({ laps: { source: { kind: 'marks' }, distance } }, names);

  const applySettings = (settings: LapSettings | undefined) => {
    saveLapSettings(settings, savesInLayout && settings?.source.kind !== 'marks');
    dialogs.close();
  };
  const stopTiming = ({ source: savedSource, figures, sectors, budget }: LapSettings) => {
    const parts = [
      savedSource.kind === 'line' && 'the start line',
      figures?.length && 'the lap table columns',
      sectors && 'the sectors',
      budget && 'the energy or fuel settings',
    ].filter((part) => typeof part === 'string');
    if (parts.length === 0) return applySettings(undefined);
    guard.confirm({
      title: 'Stop timing laps?',
      text: `This also deletes ${new Intl.ListFormat('en-GB').format(parts)}.`,
      confirmLabel: 'Stop timing laps',
      onConfirm: () => applySettings(undefined),
    });
  };
  const handleSubmit = (event: FormEvent) => {
    event.preventDefault();
    const parsed = v.safeParse(LapSettingsSchema, draft);
    if (parsed.success) applySettings(parsed.output);
    else
      setError(
        v.getDotPath(parsed.issues[0]) === 'source.left' ? 'Place the start line first.' : parsed.issues[0].message,
      );
  };
  return (
    <form className="form" onSubmit={handleSubmit}>
      <SourceFields names={names} value={source} onChange={(next) => updateDraft({ source: next })} />
      <div className="row">
        <NumberField
          label="Shortest lap (s)"
          className="input laps-narrow"
          placeholder={source.kind === 'line' ? '10' : '1'}
          min={1}
          max={3_600}
          value={draft.minimumLapS}
          onChange={(minimumLapS) => updateDraft({ minimumLapS })}
        />
      </div>
      <DistanceFields
        names={names}
        hasLine={source.kind === 'line'}
        value={draft.distance}
        onChange={(next) => updateDraft({ distance: next })}
      />
      <hr className="laps-separator" />
      <StatisticFields names={names} value={draft.figures ?? []} onChange={(figures) => updateDraft({ figures })} />
      <hr className="laps-separator" />
      <BudgetFields names={names} value={draft.budget} onChange={(budget) => updateDraft({ budget })} />
      {!isLive && source.kind !== 'marks' && (
        <CheckboxField
          label="Also use for the live car and other logs, replacing the layout's lap settings"
          value={savesInLayout}
          onChange={setSavesInLayout}
        />
      )}
      <div className="row actions">
        {error && (
          <p className="error laps-message" role="alert">
            {error}
          </p>
        )}
        {savedSettings && (
          <button type="button" className="button" onClick={() => stopTiming(savedSettings)}>
            Stop timing laps
          </button>
        )}
        <button type="submit" className="button primary">
          Save
        </button>
      </div>
    </form>
  );
}

export default function LapsDialog() {
  const { isLive } = useActiveSession().source;
  return (
    <Modal title={isLive ? 'Lap settings' : 'Lap settings for this log'} isWide onClose={useDialogs().close}>
      <LapsForm />
    </Modal>
  );
}
