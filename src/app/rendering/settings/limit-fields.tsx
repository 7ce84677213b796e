import { Plus, X } from 'lucide-react';
import { useState } from 'react';
import { SelectField } from '../../ui/fields';
import { IconButton } from '../../ui/icon-button';
import type { Trace } from '../traces/traces';
import { getTraceStyles, SignalField } from './fields';
import { type LimitLine, MAX_LIMITS, type ValueLimit } from './limits';
import { ValueField } from './value-field';
import './limit-fields.css';

type AnyLimit = LimitLine & Partial<Pick<ValueLimit, 'side'>>;

interface LimitFieldsProps<L> {
  limits: readonly L[];
  /** The initial fields of a new limit. If they include `side`, the side is editable. */
  defaults: Omit<L, 'value'>;
  traces: readonly Trace[];
  /** The label that says what a limit with no signal applies to. */
  unsetLabel: string;
  onChange(limits: L[]): void;
}

const SEVERITY_OPTIONS = [
  ['alarm', 'Alarm'],
  ['warning', 'Warning'],
] as const;
const SIDE_OPTIONS = [
  ['above', 'Above'],
  ['below', 'Below'],
] as const;

/** Edits a list of limits. A row is saved only once it has a value, so adding a row never creates a limit at zero. */
export function LimitFields<L extends AnyLimit>({
  limits,
  defaults,
  traces,
  unsetLabel,
  onChange,
}: LimitFieldsProps<L>) {
  type Row = { key: number; limit: Partial<AnyLimit> };
  const [rows, setRows] = useState<Row[]>(() => limits.map((limit, key) => ({ key, limit })));
  const saveRows = (next: Row[]) => {
    setRows(next);
    onChange(next.flatMap(({ limit }) => (limit.value === undefined ? [] : [limit as L])));
  };
  return (
    <>
      {rows.map(({ key, limit }, index) => {
        const updateLimit = (patch: Partial<AnyLimit>) =>
          saveRows(rows.with(index, { key, limit: { ...limit, ...patch } }));
        return (
          <fieldset key={key} className="row limit-row" aria-label={`Limit ${index + 1}`}>
            <SelectField
              label="Level"
              value={limit.severity!}
              options={SEVERITY_OPTIONS}
              onChange={(severity) => updateLimit({ severity })}
            />
            {limit.side && (
              <SelectField
                label="When"
                value={limit.side}
                options={SIDE_OPTIONS}
                onChange={(side) => updateLimit({ side })}
              />
            )}
            <ValueField
              styles={getTraceStyles(traces, limit.signal ?? (limit.side ? undefined : traces[0]?.name))}
              label="Value"
              value={limit.value}
              onChange={(value) => updateLimit({ value })}
            />
            <SignalField
              label="For"
              unsetLabel={unsetLabel}
              traces={traces}
              value={limit.signal}
              onChange={(signal) => updateLimit({ signal })}
            />
            <IconButton icon={X} label="Remove limit" onClick={() => saveRows(rows.toSpliced(index, 1))} />
          </fieldset>
        );
      })}
      <div className="row">
        <button
          type="button"
          className="button"
          disabled={rows.length >= MAX_LIMITS}
          onClick={() => setRows([...rows, { key: (rows.at(-1)?.key ?? 0) + 1, limit: defaults as Partial<AnyLimit> }])}
        >
          <Plus aria-hidden />
          Add a limit
        </button>
      </div>
    </>
  );
}
