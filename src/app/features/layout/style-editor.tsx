import { useId, useMemo, useState } from 'react';
import { useStore } from 'zustand';
import { compilePatterns, escapeSignalName, findPatternError, isGlob } from '../../../protocol/glob';
import { useSelectedVehicleStyles } from '../../rendering/traces/signal-styles';
import { NumberField, ParsedField, TextField } from '../../ui/fields';
import { DoneButton, Modal } from '../../ui/modal';
import { TRACE_COLOURS, type TraceColour } from '../../ui/theme';
import { useNameWarning } from '../../ui/use-name-warning';
import { useWorkspace } from '../../workspace/workspace';
import { UnitFields } from './style-unit-fields';
import './dialogs.css';
import { RangeFields } from '../../rendering/settings/fields';
import { formatMatchCount, useKnownSignalNames } from '../../session/known-signals';
import type { StyleRule } from '../../workspace/schema';
import { qualifyLabel } from '../../workspace/signal-style';
import { StyleRuleList, WinningRules } from './style-rule-list';
import { formatBits, formatStates, parseBits, parseStates, updateStyleRule } from './style-rules';

const MAX_SUGGESTIONS = 200;
const MAX_NAMES_LENGTH = 20_000;

function ColourField({
  value,
  onChange,
}: {
  value: TraceColour | undefined;
  onChange(value: TraceColour | undefined): void;
}) {
  const name = useId();
  return (
    <fieldset className="colours">
      <legend>Colour</legend>
      {[undefined, ...TRACE_COLOURS].map((colour) => (
        <label key={colour ?? ''} className="check" title={colour}>
          <input
            type="radio"
            name={name}
            aria-label={colour}
            checked={value === colour}
            onChange={() => onChange(colour)}
          />
          {colour ? <span className="swatch" style={{ background: `var(--${colour})` }} /> : 'Automatic'}
        </label>
      ))}
    </fieldset>
  );
}

/**
 * `names` are the signals that `rule` matches. An empty field shows the first one's inherited style as its placeholder.
 */
function RuleFields({ rule, names }: { rule: StyleRule; names: readonly string[] }) {
  const workspace = useWorkspace();
  const getStyle = useSelectedVehicleStyles();
  const exampleName = names[0]!;
  const style = getStyle(exampleName);
  const updateRule = (fields: Partial<StyleRule>) =>
    workspace.edit((layout) => updateStyleRule(layout, rule.pattern, fields));
  return (
    <>
      <div className="row">
        <TextField
          label="Label"
          value={rule.label ?? ''}
          placeholder={isGlob(rule.pattern) ? 'Signal name' : style.label}
          hint={
            rule.label && isGlob(rule.pattern)
              ? `Such as ${qualifyLabel(rule.label, rule.pattern, exampleName)}`
              : undefined
          }
          onChange={(label) => updateRule({ label: label || undefined })}
        />
        <NumberField
          label="Decimals"
          min={0}
          max={10}
          isInteger
          value={rule.decimals}
          placeholder={String(style.decimals ?? 'Automatic')}
          onChange={(decimals) => updateRule({ decimals })}
        />
      </div>
      <UnitFields rule={rule} names={names} onChange={updateRule} />
      <ColourField value={rule.colour} onChange={(colour) => updateRule({ colour })} />
      <RangeFields
        styles={names.map(getStyle)}
        label="Range"
        value={rule.range}
        onChange={(range) => updateRule({ range })}
      />
      <ParsedField
        label="State names"
        maxLength={MAX_NAMES_LENGTH}
        value={rule.states}
        placeholder={formatStates(style.states)}
        hint="Such as 0=Off, 1=Precharge, 2=Drive"
        format={formatStates}
        parse={parseStates}
        onChange={(states) => updateRule({ states })}
      />
      <ParsedField
        label="Bit names"
        maxLength={MAX_NAMES_LENGTH}
        value={rule.bits}
        placeholder={formatBits(style.bits)}
        hint="For a fault word, such as 0=Torque cut, 2=Over-current"
        format={formatBits}
        parse={parseBits}
        onChange={(bits) => updateRule({ bits })}
      />
    </>
  );
}

/** Edits the style rules that apply to all panels, starting with the rule for `initialPattern`. */
export function StyleEditor({ initialPattern, onClose }: { initialPattern: string; onClose(): void }) {
  const workspace = useWorkspace();
  const rules = useStore(workspace, (state) => state.layout.styles);
  const knownNames = useKnownSignalNames();
  const listId = useId();
  const [patternText, setPatternText] = useState(initialPattern);
  const pattern = patternText.trim();
  const patternError = findPatternError([pattern]);
  const matchedNames = useMemo(
    () => (findPatternError([pattern]) ? [] : knownNames.filter(compilePatterns([pattern]))),
    [knownNames, pattern],
  );
  const warning = useNameWarning([pattern], knownNames);
  const rule = rules.findLast((other) => other.pattern === pattern);
  const deleteRule = () =>
    workspace.edit((layout) => ({ ...layout, styles: layout.styles.filter((other) => other.pattern !== pattern) }));
  return (
    <Modal title="Signal styles" onClose={onClose} isWide>
      <div className="styles">
        <div className="form">
          <TextField
            label="Name or wildcard"
            list={listId}
            value={patternText}
            onChange={setPatternText}
            placeholder="Such as ecu_speed, or *_temp"
            hint={
              pattern === ''
                ? 'Name a signal, or pick a rule.'
                : formatMatchCount(matchedNames.length, knownNames.length)
            }
            warning={warning}
            error={patternError && `In this pattern, ${patternError.reason}.`}
          />
          <datalist id={listId}>
            {knownNames
              .filter((name) => name.toLowerCase().includes(pattern.toLowerCase()))
              .slice(0, MAX_SUGGESTIONS)
              .map((name) => (
                <option key={name} value={escapeSignalName(name)} />
              ))}
          </datalist>
          <fieldset className="form" disabled={pattern === '' || patternError !== undefined}>
            <RuleFields
              key={pattern}
              rule={rule ?? { pattern }}
              names={matchedNames.length > 0 ? matchedNames : [pattern]}
            />
          </fieldset>
          <WinningRules rules={rules} pattern={pattern} names={matchedNames} onSelect={setPatternText} />
          <div className="row actions">
            <button type="button" className="button dialog-spacer" disabled={!rule} onClick={deleteRule}>
              Delete the rule
            </button>
            <DoneButton />
          </div>
        </div>
        <StyleRuleList rules={rules} pattern={pattern} onSelect={setPatternText} />
      </div>
    </Modal>
  );
}
