import { type FormEvent, useState } from 'react';
import * as v from 'valibot';
import type { VehicleAnalysis } from '../../../analysis';
import { type AlarmRule, AlarmRuleSchema, SEVERITIES } from '../../../analysis/definitions';
import { compilePatterns, findPatternError } from '../../../protocol/glob';
import { isEqual } from '../../../util/equality';
import { createId } from '../../../util/random-id';
import { ExpressionField } from '../../analysis-runner/expression-field';
import { describeSetupProblem, useUsableNames } from '../../analysis-runner/use-draft';
import { useSelectedVehicleStyles } from '../../rendering/traces/signal-styles';
import { formatMatchCount } from '../../session/known-signals';
import { FormActions } from '../../ui/definition-list';
import { CheckboxField, NumberField, SelectField, TextField } from '../../ui/fields';
import { SignalNameField } from '../../ui/name-field';
import { useMergedDraft } from '../../workspace/use-merged-draft';
import { RuleUnitHint } from './rule-unit-hint';
import { SEVERITY_LABELS } from './severity';
import { useConfirmRuleEdit } from './use-confirm-rule-edit';

/** Has the fields of every rule kind, so that typed values survive a change of `kind`. */
type RuleDraft = Omit<Extract<AlarmRule, { kind: 'limit' }>, 'kind'> & {
  kind: AlarmRule['kind'];
  expression: string;
  seconds: number | undefined;
};

/** The initial fields of a rule that is not saved yet. */
export type RuleTemplate = Partial<Omit<RuleDraft, 'id'>>;

const KIND_OPTIONS = [
  ['limit', 'A signal passes a limit'],
  ['expression', 'An expression is true, or passes a limit'],
  ['no-data', 'A signal stops'],
] as const;

const NUMBER_CONSTRAINTS = {
  above: {},
  below: {},
  holdMs: { min: 0, max: 3_600_000 },
  hysteresis: { min: 0 },
  seconds: { min: 0.5, max: 3_600 },
};

const createBlankDraft = (): RuleDraft => ({
  id: createId(),
  name: '',
  severity: 'warning',
  kind: 'limit',
  signal: '',
  expression: '',
  seconds: 2,
});

interface RuleFormProps {
  savedRule: AlarmRule | undefined;
  template: RuleTemplate | undefined;
  analysis: VehicleAnalysis;
  onDuplicate(rule: AlarmRule): void;
  /** Called without `rule` to delete `savedRule`. */
  onChange(rule?: AlarmRule): void;
}

export function RuleForm({ savedRule, template, analysis, onDuplicate, onChange }: RuleFormProps) {
  const names = useUsableNames();
  const getStyle = useSelectedVehicleStyles();
  const confirmRuleEdit = useConfirmRuleEdit();
  const [initialDraft] = useState<RuleDraft>(() => ({ ...createBlankDraft(), ...template, id: createId() }));
  const [draft, setDraft, conflictWarning] = useMergedDraft<RuleDraft>(initialDraft, savedRule);
  const updateDraft = (change: Partial<RuleDraft>) => setDraft({ ...draft, ...change });
  const { kind, signal, expression } = draft;
  // A rule without a name is named after its signal or expression.
  const name = draft.name.trim() || (kind === 'expression' ? expression : signal).slice(0, 200);
  const canEscalate = kind !== 'no-data' && draft.severity !== 'critical';
  const critical =
    canEscalate && (draft.critical?.above ?? draft.critical?.below) !== undefined ? draft.critical : undefined;
  const parsed = v.safeParse(AlarmRuleSchema, { ...draft, name, critical, gate: draft.gate?.trim() || undefined });
  const rule = parsed.success ? parsed.output : undefined;
  const { error: definitionError, setupProblem } = rule ? analysis.checkAlarmRule(rule) : {};
  const getFieldError = (field: string) => (definitionError?.field === field ? definitionError : undefined);
  const renderNumberField = (key: keyof typeof NUMBER_CONSTRAINTS, label: string, placeholder: string) => (
    <NumberField
      key={key}
      label={label}
      placeholder={placeholder}
      {...NUMBER_CONSTRAINTS[key]}
      error={key === 'seconds' && draft.seconds === undefined ? 'Enter a number of seconds.' : undefined}
      value={draft[key]}
      onChange={(value) => updateDraft({ [key]: value })}
    />
  );
  const matchingNames = findPatternError([signal]) ? [] : names.filter(compilePatterns([signal]));
  const isValid = !!rule && !definitionError;
  const handleSubmit = (event: FormEvent) => {
    event.preventDefault();
    if (rule) confirmRuleEdit(savedRule, rule, () => onChange(rule));
  };
  return (
    <form className="form" onSubmit={handleSubmit}>
      <div className="row">
        <TextField
          label="Name"
          autoFocus={!savedRule}
          maxLength={200}
          placeholder={name}
          value={draft.name}
          onChange={(text) => updateDraft({ name: text })}
        />
        <SelectField
          label="Severity"
          value={draft.severity}
          options={SEVERITIES.map((severity) => [severity, SEVERITY_LABELS[severity]] as const)}
          onChange={(severity) => updateDraft({ severity })}
        />
      </div>
      <SelectField
        label="Goes off when"
        value={kind}
        options={KIND_OPTIONS}
        onChange={(next) => updateDraft({ kind: next })}
      />
      {kind === 'expression' ? (
        <ExpressionField
          label="Expression"
          placeholder="throttle > 25 && brake_pressure > 30"
          hint="With no limits below, the alarm is on while this is true."
          names={names}
          setupEntries={analysis.setup.entries}
          getDisplayUnit={getStyle}
          error={getFieldError('expression')}
          value={expression}
          onChange={(text) => updateDraft({ expression: text })}
        />
      ) : (
        <SignalNameField
          label="Signal or wildcard"
          names={names}
          hint={
            signal === '' ? 'Such as pack_power or cell*_temp.' : formatMatchCount(matchingNames.length, names.length)
          }
          error={getFieldError('signal')?.message}
          value={signal}
          onChange={(text) => updateDraft({ signal: text })}
        />
      )}
      <div className="row">
        {kind === 'no-data' ? (
          renderNumberField('seconds', 'No data for (s)', '')
        ) : (
          <>
            {renderNumberField('above', 'Above', 'No limit')}
            {renderNumberField('below', 'Below', 'No limit')}
            {renderNumberField('holdMs', 'For at least (ms)', '0')}
            {renderNumberField('hysteresis', 'Hysteresis', '0')}
          </>
        )}
      </div>
      {canEscalate && (
        <div className="row">
          {(['above', 'below'] as const).map((side) => (
            <NumberField
              key={side}
              label={`Critical ${side}`}
              placeholder="No second level"
              value={draft.critical?.[side]}
              onChange={(value) => updateDraft({ critical: { ...draft.critical, [side]: value } })}
            />
          ))}
        </div>
      )}
      {kind === 'limit' && (
        <RuleUnitHint names={matchingNames} limits={[draft.above, draft.below, critical?.above, critical?.below]} />
      )}
      {getFieldError('limits') && <p className="error">{definitionError!.message}.</p>}
      <ExpressionField
        label="Only while"
        placeholder="Always"
        hint="A condition, such as speed > 5."
        names={names}
        setupEntries={analysis.setup.entries}
        getDisplayUnit={getStyle}
        error={getFieldError('gate')}
        value={draft.gate ?? ''}
        onChange={(gate) => updateDraft({ gate })}
      />
      {setupProblem && <p className="warning">{describeSetupProblem(setupProblem)}</p>}
      <div className="row">
        <CheckboxField
          label="Latch until acknowledged"
          value={draft.latching ?? false}
          onChange={(isOn) => updateDraft({ latching: isOn || undefined })}
        />
        <CheckboxField
          label="Switched off"
          value={draft.disabled ?? false}
          onChange={(isOn) => updateDraft({ disabled: isOn || undefined })}
        />
      </div>
      {conflictWarning}
      <FormActions
        noun="rule"
        isValid={isValid}
        isChanged={savedRule ? !isEqual(rule, savedRule) : isValid || !isEqual(draft, initialDraft)}
        onDelete={savedRule && (() => onChange())}
        onDuplicate={savedRule && (() => onDuplicate(savedRule))}
      />
    </form>
  );
}
