import { useEffect, useMemo, useState } from 'react';
import { useStore } from 'zustand';
import { splitPatterns } from '../../../protocol/glob';
import { isEqual } from '../../../util/equality';
import { useTraces } from '../../rendering/traces/use-traces';
import { useActiveSession } from '../../session/session-manager';
import { resolvePanelVehicles } from '../../session/vehicle-selection';
import { useDialogGuard } from '../../ui/dialog-guard';
import { useDialogs } from '../../ui/dialog-store';
import { ErrorBoundary } from '../../ui/error-boundary';
import { ParsedField, SelectField, TextField } from '../../ui/fields';
import { DoneButton, Modal } from '../../ui/modal';
import { useWorkspace } from '../../workspace/workspace';
import { useLayoutActionContext } from './action-context';
import { duplicatePanel, removePanel } from './panel-actions';
import './dialogs.css';
import { updatePanel } from '../../workspace/edits';
import type { Panel } from '../../workspace/schema';
import { mergeEditedSettings, omitInvalidSettings } from './panel-settings';
import { PanelSignals } from './panel-signals';
import { StyleEditor } from './style-editor';

const VEHICLE_OPTIONS = [
  ['all', 'All followed vehicles'],
  ['chosen', 'Selected in the toolbar'],
  ['named', 'Specific vehicles'],
] as const;

function VehicleFields({ value, onChange }: { value: Panel['vehicles']; onChange(value: Panel['vehicles']): void }) {
  const vehicleSelection = useStore(useActiveSession().vehicleSelection);
  const unfollowedIds = Array.isArray(value) ? value.filter((id) => !vehicleSelection.vehicles.includes(id)) : [];
  return (
    <div className="row">
      <SelectField
        label="Vehicles"
        options={VEHICLE_OPTIONS}
        value={Array.isArray(value) ? 'named' : value}
        onChange={(choice) =>
          onChange(choice === 'named' ? [...resolvePanelVehicles('chosen', vehicleSelection)] : choice)
        }
      />
      {Array.isArray(value) && (
        <ParsedField<string[]>
          label="Vehicle ids"
          value={value}
          onChange={onChange}
          format={(ids) => ids.join(', ')}
          parse={(text) => ({ value: splitPatterns(text) })}
          hint={
            unfollowedIds.length > 0
              ? `Not followed: ${unfollowedIds.join(', ')}. Add them under Connection.`
              : undefined
          }
        />
      )}
    </div>
  );
}

function PanelForm({ panel, onEditStyle }: { panel: Panel; onEditStyle(pattern: string): void }) {
  const context = useLayoutActionContext();
  const { workspace, dialogs, extensions } = context;
  const guard = useDialogGuard();
  const definition = extensions.findPanel(panel.kind);
  const traces = useTraces(panel.signals, panel.vehicles);
  const settings = useMemo(
    () => (definition ? omitInvalidSettings(definition, panel.settings) : panel.settings),
    [definition, panel.settings],
  );
  const updateFields = (fields: Partial<Panel>) =>
    workspace.edit((layout) => updatePanel(layout, panel.id, (current) => ({ ...current, ...fields })));
  const kindOptions = [
    ...extensions.panels,
    ...(definition ? [] : [{ id: panel.kind, label: `${panel.kind} (unknown)` }]),
  ];
  const createClosingAction = (action: () => void) => () => {
    dialogs.close();
    action();
  };
  return (
    <div className="form">
      <div className="row">
        <TextField label="Title" value={panel.title} onChange={(title) => updateFields({ title })} />
        <SelectField
          label="Kind"
          options={kindOptions.map(({ id, label }) => [id, label] as const)}
          value={panel.kind}
          onChange={(id) =>
            updateFields({ kind: id, settings: omitInvalidSettings(extensions.findPanel(id)!, panel.settings) })
          }
        />
      </div>
      {(!definition?.needsNoSignals || definition.takesSignals || panel.signals.length > 0) && (
        <PanelSignals panel={panel} traces={traces} onEditStyle={onEditStyle} />
      )}
      <VehicleFields value={panel.vehicles} onChange={(vehicles) => updateFields({ vehicles })} />
      {!isEqual(settings, panel.settings) && (
        <div className="row actions">
          <p className="error">Some of this panel's settings are invalid.</p>
          <button type="button" className="button" onClick={() => updateFields({ settings })}>
            Reset those
          </button>
        </div>
      )}
      {definition?.Editor && (
        <div className="form dialog-section" key={definition.id}>
          <ErrorBoundary name="These settings">
            <definition.Editor
              panel={panel}
              settings={settings}
              traces={traces}
              onChange={(edited) => updateFields({ settings: mergeEditedSettings(definition, settings, edited) })}
            />
          </ErrorBoundary>
        </div>
      )}
      <div className="row actions dialog-section">
        <button
          type="button"
          className="button"
          onClick={() => guard.confirmDiscard(createClosingAction(() => duplicatePanel(context, panel)))}
        >
          Duplicate
        </button>
        <button
          type="button"
          className="button dialog-spacer"
          onClick={createClosingAction(() => removePanel(context, panel.id))}
        >
          Remove the panel
        </button>
        <DoneButton />
      </div>
    </div>
  );
}

/** Edits apply to the page immediately. The style editor opens on top of this dialog. */
export default function PanelDialog({ panelId }: { panelId: string }) {
  const workspace = useWorkspace();
  const dialogs = useDialogs();
  const panel = useStore(workspace, ({ layout }) =>
    layout.pages.flatMap(({ panels }) => panels).find(({ id }) => id === panelId),
  );
  const [stylePattern, setStylePattern] = useState<string>();
  // Another tab may remove the panel.
  useEffect(() => (panel ? undefined : dialogs.close()), [panel, dialogs]);
  if (!panel) return null;
  return (
    <Modal title="Panel settings" onClose={dialogs.close}>
      <PanelForm panel={panel} onEditStyle={setStylePattern} />
      {stylePattern !== undefined && (
        <StyleEditor initialPattern={stylePattern} onClose={() => setStylePattern(undefined)} />
      )}
    </Modal>
  );
}
