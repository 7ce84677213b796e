import { type FormEvent, useState } from 'react';
import * as v from 'valibot';
import { useStore } from 'zustand';
import { FUNCTION_HELP } from '../../../analysis';
import { getChannelUnit } from '../../../analysis/channel-unit';
import type { ChannelDefinition } from '../../../analysis/definitions';
import { formatCount } from '../../../logs/diagnostics';
import { escapeSignalName } from '../../../protocol/glob';
import { SECOND_US } from '../../../time/units';
import { isEqual } from '../../../util/equality';
import { countAlarmEvents } from '../../analysis-runner/count-alarm-events';
import { ExpressionField } from '../../analysis-runner/expression-field';
import { formatNameList } from '../../analysis-runner/format-names';
import {
  describeDefinitionStatus,
  hasDefinitionProblem,
  useDraftSignals,
  useEditorAnalysis,
  useUsableNames,
} from '../../analysis-runner/use-draft';
import { useSelectedVehicleStyles } from '../../rendering/traces/signal-styles';
import { useActiveSession, useLiveSession } from '../../session/session-manager';
import { DefinitionList, FormActions, replaceItem } from '../../ui/definition-list';
import { useDialogGuard } from '../../ui/dialog-guard';
import { useDialogs } from '../../ui/dialog-store';
import { TextField } from '../../ui/fields';
import { Modal } from '../../ui/modal';
import { type Layout, LayoutSchema } from '../../workspace/schema';
import { useMergedDraft } from '../../workspace/use-merged-draft';
import { useWorkspace } from '../../workspace/workspace';
import { describeChannelUsers, findDependentRules } from './channel-users';
import './channels.css';
import { ChannelPreview } from './preview';
import { renameChannelReferences } from './rename-channel';

const PREVIEW_DURATION_US = 10 * SECOND_US;
const BLANK_CHANNEL: ChannelDefinition = { name: '', expression: '' };

interface ChannelFormProps {
  savedChannel: ChannelDefinition | undefined;
  editorAnalysis: ReturnType<typeof useEditorAnalysis>;
  onSelect(name: string | undefined): void;
}

function ChannelForm({ savedChannel, editorAnalysis: { analysis, vehicle }, onSelect }: ChannelFormProps) {
  const workspace = useWorkspace();
  const dialogs = useDialogs();
  const { view, source } = useActiveSession();
  const live = useLiveSession();
  const getStyle = useSelectedVehicleStyles();
  const guard = useDialogGuard();
  const names = useUsableNames();
  const [fields, setFields, conflictWarning] = useMergedDraft(BLANK_CHANNEL, savedChannel);
  const draft = { ...fields, name: fields.name.trim(), unit: fields.unit?.trim() || undefined };
  useDraftSignals({ channels: [draft] }, names);

  const toUs =
    Math.min(view.getState().cursorUs ?? view.getSpan().toUs, source.nowUs()) - (vehicle?.clock.offsetUs ?? 0);
  const span = { fromUs: toUs - PREVIEW_DURATION_US, toUs };
  const { series, ...status } = analysis.previewChannel(draft, span, savedChannel?.name ?? '');
  const { error: definitionError } = status;
  const isNameTaken = draft.name !== savedChannel?.name && names.includes(draft.name);
  const isRenamed = savedChannel !== undefined && draft.name !== savedChannel.name;
  const renameReferences = (layout: Layout) =>
    isRenamed ? renameChannelReferences(layout, savedChannel.name, draft.name) : layout;
  const findNameError = () => {
    if (definitionError?.field === 'name') return definitionError.message;
    if (isNameTaken) return 'A signal has this name.';
    if (isRenamed && draft.name !== '' && !v.is(LayoutSchema, renameReferences(workspace.getState().layout)))
      return 'This name is too long for an expression or a panel that uses the channel.';
    return undefined;
  };
  const nameError = findNameError();

  const saveChannel = (channel?: ChannelDefinition) => {
    workspace.edit((previous) => {
      const layout = channel ? renameReferences(previous) : previous;
      return { ...layout, channels: replaceItem(layout.channels, ({ name }) => name === savedChannel?.name, channel) };
    });
    onSelect(channel?.name);
  };
  const confirmDeletion = ({ name }: ChannelDefinition) => {
    const users = describeChannelUsers(workspace.getState().layout, name);
    if (users.length === 0) return saveChannel();
    const text = `Nothing that uses ${name} will get its values any more: ${formatNameList(users)}.`;
    guard.confirm({ title: `Delete ${name}?`, text, confirmLabel: 'Delete', onConfirm: () => saveChannel() });
  };
  const confirmRename = ({ name }: ChannelDefinition, onConfirm: () => void) => {
    const users = describeChannelUsers(renameReferences(workspace.getState().layout), name, draft.name);
    if (users.length === 0) return onConfirm();
    const text = `A wildcard matches ${name} and not ${draft.name}, so these will lose the channel: ${formatNameList(users)}.`;
    guard.confirm({ title: `Rename ${name}?`, text, confirmLabel: 'Rename', onConfirm });
  };
  const confirmExpressionChange = ({ name }: ChannelDefinition, onConfirm: () => void) => {
    const ruleIds = findDependentRules(workspace.getState().layout, name).map(({ id }) => id);
    const eventCount = countAlarmEvents(live, ruleIds);
    if (eventCount === 0) return onConfirm();
    const text = `The rules that use it have ${formatCount(eventCount, 'alarm')} in the alarm log. The loaded data is checked again, which can remove alarms.`;
    guard.confirm({ title: `Change ${name}?`, text, confirmLabel: 'Change the channel', onConfirm });
  };
  const handleSubmit = (event: FormEvent) => {
    event.preventDefault();
    const confirmAndSave = () =>
      savedChannel && draft.expression !== savedChannel.expression
        ? confirmExpressionChange(savedChannel, () => saveChannel(draft))
        : saveChannel(draft);
    if (isRenamed) confirmRename(savedChannel, confirmAndSave);
    else confirmAndSave();
  };
  const plotChannel = () =>
    guard.confirmDiscard(() => {
      dialogs.close();
      workspace.plotSignals([escapeSignalName(savedChannel!.name)]);
    });
  return (
    <form className="form" onSubmit={handleSubmit}>
      <div className="row">
        <TextField
          label="Name"
          autoFocus={!savedChannel}
          maxLength={200}
          value={fields.name}
          error={nameError}
          hint={isRenamed ? `Anything that uses ${savedChannel.name} gets the new name too.` : undefined}
          onChange={(name) => setFields({ ...fields, name })}
        />
        <TextField
          label="Unit"
          maxLength={40}
          value={fields.unit ?? ''}
          onChange={(unit) => setFields({ ...fields, unit })}
        />
      </div>
      <ExpressionField
        label="Expression"
        placeholder="pack_voltage * pack_current / 1000"
        hint={'Quote a name with spaces, or a wildcard: max("cell*_temp"). The down arrow lists names and functions.'}
        names={names.filter((name) => name !== savedChannel?.name)}
        setupEntries={analysis.setup.entries}
        getDisplayUnit={getStyle}
        error={definitionError?.field === 'expression' ? definitionError : undefined}
        value={fields.expression}
        onChange={(expression) => setFields({ ...fields, expression })}
      />
      <ChannelPreview
        series={series}
        span={span}
        unit={getChannelUnit(draft) ?? ''}
        statusText={definitionError ? '' : describeDefinitionStatus(status, names)}
      />
      <details className="functions">
        <summary>Functions</summary>
        <dl>
          {FUNCTION_HELP.map(({ signature, help }) => (
            <div key={signature}>
              <dt>{signature}</dt>
              <dd className="hint">{help}</dd>
            </div>
          ))}
        </dl>
      </details>
      {savedChannel && (
        <div className="row">
          <button type="button" className="button" onClick={plotChannel}>
            Plot {savedChannel.name} in a new chart
          </button>
        </div>
      )}
      {conflictWarning}
      <FormActions
        noun="channel"
        isValid={draft.name !== '' && !definitionError && !nameError}
        isChanged={!isEqual(draft, savedChannel ?? BLANK_CHANNEL)}
        onDelete={savedChannel && (() => confirmDeletion(savedChannel))}
      />
    </form>
  );
}

export default function ChannelsDialog() {
  const dialogs = useDialogs();
  const workspace = useWorkspace();
  const channels = useStore(workspace, ({ layout }) => layout.channels);
  const [selectedName, setSelectedName] = useState<string>();
  const editorAnalysis = useEditorAnalysis();
  const names = useUsableNames();
  const savedChannel = channels.find(({ name }) => name === selectedName);
  const items = channels.map(({ name, expression }) => {
    const status = editorAnalysis.analysis.getChannelStatus(name);
    return {
      key: name,
      name,
      note: describeDefinitionStatus(status, names) || expression,
      hasError: hasDefinitionProblem(status, names),
    };
  });
  return (
    <Modal title="Math channels" isWide onClose={dialogs.close}>
      <DefinitionList noun="channel" items={items} selectedKey={selectedName} onSelect={setSelectedName}>
        <ChannelForm
          key={selectedName}
          savedChannel={savedChannel}
          editorAnalysis={editorAnalysis}
          onSelect={setSelectedName}
        />
      </DefinitionList>
    </Modal>
  );
}
