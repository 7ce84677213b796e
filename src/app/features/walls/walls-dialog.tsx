import { useEffect, useEffectEvent, useState } from 'react';
import { useStore } from 'zustand';
import { type ConnectedWall, MAX_WALL_NAME_LENGTH, type WallChanges } from '../../../protocol/walls';
import { useTeam } from '../../storage/use-team';
import { useDialogs } from '../../ui/dialog-store';
import { SelectField, TextField } from '../../ui/fields';
import { DoneButton, Modal } from '../../ui/modal';
import { useWalls } from './use-walls';
import './walls.css';

const ROTATE_CHOICES_S = [0, 10, 20, 30, 60, 120, 300];

type Option = readonly [value: string, label: string];

interface WallRowProps {
  wall: ConnectedWall;
  onChange(changes: WallChanges): Promise<void>;
}

const formatRotation = (rotateS: number): string => (rotateS === 0 ? 'Never' : `Every ${rotateS} s`);

/** Adds the choice of no assignment, and `assigned` if the wall no longer has it. */
function listOptions(options: readonly Option[], assigned: string | undefined, missingLabel: string): Option[] {
  const isMissing = assigned !== undefined && !options.some(([value]) => value === assigned);
  return [['', 'Set by the wall'], ...options, ...(isMissing ? [[assigned, missingLabel] as const] : [])];
}

/** Saves the name when the field loses focus, on Enter, and when the dialog is closed. */
function WallNameField({ wall, onChange }: WallRowProps) {
  const [draft, setDraft] = useState<string>();
  const saveName = () => {
    if (draft !== undefined) void onChange({ name: draft.trim() || null }).then(() => setDraft(undefined));
  };
  const saveOnUnmount = useEffectEvent(saveName);
  useEffect(() => () => saveOnUnmount(), []);
  return (
    <TextField
      label="Name"
      maxLength={MAX_WALL_NAME_LENGTH}
      placeholder={wall.name}
      value={draft ?? wall.assignment.name ?? ''}
      onChange={setDraft}
      onBlur={saveName}
      onKeyDown={({ key }) => key === 'Enter' && saveName()}
    />
  );
}

function WallRow({ wall, onChange, isDisabled }: WallRowProps & { isDisabled: boolean }) {
  const { assignment, pages, vehicles, screenCount } = wall;
  const pageOptions = pages.map(({ id, name }): Option => [id, name]);
  const vehicleOptions = vehicles.map((id): Option => [id, id]);
  const rotateOptions = ROTATE_CHOICES_S.map((rotateS): Option => [String(rotateS), formatRotation(rotateS)]);
  const assignedRotation = assignment.rotateS?.toString();
  const pageName = pages.find(({ id }) => id === wall.pageId)?.name ?? 'a log';
  // A wall that rotates would leave the chosen page at once.
  const choosePage = (pageId: string) =>
    void onChange({
      pageId: pageId || null,
      ...(pageId && (assignment.rotateS ?? wall.rotateS) > 0 && { rotateS: 0 }),
    });
  return (
    <fieldset className="wall-row" disabled={isDisabled}>
      <legend>{assignment.name || wall.name}</legend>
      <p className="hint">
        Showing {pageName}
        {wall.vehicle && ` for ${wall.vehicle}`}
        {wall.rotateS > 0 && `, changing page every ${wall.rotateS} s`}
        {screenCount > 1 && `, on ${screenCount} screens`}
      </p>
      <div className="wall-fields">
        <WallNameField wall={wall} onChange={onChange} />
        <SelectField
          label="Page"
          value={assignment.pageId ?? ''}
          options={listOptions(pageOptions, assignment.pageId, 'A deleted page')}
          onChange={choosePage}
        />
        <SelectField
          label="Car"
          value={assignment.vehicle ?? ''}
          options={listOptions(vehicleOptions, assignment.vehicle, assignment.vehicle ?? '')}
          onChange={(vehicle) => void onChange({ vehicle: vehicle || null })}
        />
        <SelectField
          label="Change page"
          value={assignedRotation ?? ''}
          options={listOptions(rotateOptions, assignedRotation, formatRotation(assignment.rotateS ?? 0))}
          onChange={(text) => void onChange({ rotateS: text === '' ? null : Number(text) })}
        />
      </div>
    </fieldset>
  );
}

export default function WallsDialog() {
  const team = useTeam()!;
  const writeError = useStore(team.status, (status) => status.writeError);
  const { walls, error, assignWall } = useWalls(team);
  return (
    <Modal title="Connected walls" isWide onClose={useDialogs().close}>
      <div className="form">
        {writeError && <p role="status">This screen may only read: {writeError}.</p>}
        {walls?.length === 0 && (
          <p className="hint">
            No wall is connected. Use “Share the layout as a link”, choose “Open as a wall”, and open that link on the
            screen.
          </p>
        )}
        {walls?.map((wall) => (
          <WallRow
            key={wall.id}
            wall={wall}
            isDisabled={writeError !== undefined}
            onChange={(changes) => assignWall(wall.id, changes)}
          />
        ))}
        {error && (
          <p className="error" role="alert">
            {error}
          </p>
        )}
        <div className="row actions">
          <DoneButton />
        </div>
      </div>
    </Modal>
  );
}
