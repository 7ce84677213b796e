import { Paintbrush, X } from 'lucide-react';
import { useEffect, useMemo, useRef, useState } from 'react';
import { compilePatterns, escapeSignalName, isGlob } from '../../../protocol/glob';
import { findNearestName, findUnmatchedPatterns } from '../../../protocol/unknown-names';
import { Swatch } from '../../rendering/traces/legend';
import type { Trace } from '../../rendering/traces/traces';
import { formatMatchCount, useKnownSignalNames } from '../../session/known-signals';
import { PatternsField } from '../../ui/fields';
import { IconButton } from '../../ui/icon-button';
import { useNameWarning } from '../../ui/use-name-warning';
import { removeSignal, updatePanel } from '../../workspace/edits';
import type { Panel } from '../../workspace/schema';
import { useWorkspace } from '../../workspace/workspace';

/** Each change of patterns reopens the live stream, so typing is debounced. */
const TYPING_DEBOUNCE_MS = 500;
const MAX_CHIPS = 24;
const MAX_COMPLETIONS = 6;

/** Tracks the patterns being typed, and commits them to the layout after `TYPING_DEBOUNCE_MS` or on unmount. */
function useDraftPatterns(panel: Panel) {
  const workspace = useWorkspace();
  const [draft, setDraft] = useState<string[]>();
  const undoGroup = useRef({});
  const commitPatterns = (signals = draft) => {
    if (!signals) return;
    workspace.groupEdits(undoGroup.current);
    workspace.edit((layout) => updatePanel(layout, panel.id, (current) => ({ ...current, signals })));
    workspace.groupEdits(undefined);
    setDraft(undefined);
  };
  const commitRef = useRef(commitPatterns);
  commitRef.current = commitPatterns;
  useEffect(() => {
    const timer = draft && setTimeout(() => commitRef.current(), TYPING_DEBOUNCE_MS);
    return () => clearTimeout(timer);
  }, [draft]);
  useEffect(() => () => commitRef.current(), []);
  return { patterns: draft ?? panel.signals, setDraft, commitPatterns };
}

interface PanelSignalsProps {
  panel: Panel;
  traces: readonly Trace[];
  onEditStyle(pattern: string): void;
}

/** The section of the panel dialog that selects the panel's signals. */
export function PanelSignals({ panel, traces, onEditStyle }: PanelSignalsProps) {
  const workspace = useWorkspace();
  const knownNames = useKnownSignalNames();
  const { patterns, setDraft, commitPatterns } = useDraftPatterns(panel);
  const matchedNames = useMemo(() => knownNames.filter(compilePatterns(patterns)), [knownNames, patterns]);
  const uniqueTraces = [...new Map(traces.toReversed().map((trace) => [trace.name, trace])).values()].reverse();
  const names = uniqueTraces.map(({ name }) => name);
  const lastPattern = patterns.at(-1) ?? '';
  const isPartialName = lastPattern !== '' && !isGlob(lastPattern) && !knownNames.includes(lastPattern);
  const containingNames = isPartialName
    ? knownNames.filter((name) => name.toLowerCase().includes(lastPattern.toLowerCase()))
    : [];
  const nearestNames = useMemo(
    () =>
      findUnmatchedPatterns([lastPattern], knownNames).flatMap((pattern) => findNearestName(pattern, knownNames) ?? []),
    [lastPattern, knownNames],
  );
  const completions = containingNames.length > 0 ? containingNames : nearestNames;
  const warning = useNameWarning(patterns, knownNames);
  const chips = uniqueTraces.length > MAX_CHIPS ? [] : uniqueTraces;
  return (
    <>
      <PatternsField
        label="Signals"
        placeholder="Names or wildcards, such as ecu_speed, *_temp"
        autoFocus={panel.signals.length === 0}
        value={patterns}
        onChange={setDraft}
        warning={warning && `${formatMatchCount(matchedNames.length, knownNames.length)} ${warning}`}
        onBlurCapture={() => commitPatterns()}
        hint={
          patterns.length === 0
            ? 'Type part of a name to see suggestions.'
            : formatMatchCount(matchedNames.length, knownNames.length)
        }
      />
      <ul className="chips" aria-label="The panel’s signals">
        {completions.slice(0, MAX_COMPLETIONS).map((name) => (
          <li key={name}>
            <button
              type="button"
              className="button quiet"
              onClick={() => commitPatterns([...patterns.slice(0, -1), escapeSignalName(name)])}
            >
              Use {name}
            </button>
          </li>
        ))}
        {chips
          .filter(({ name }) => completions.length === 0 || name !== lastPattern)
          .map((trace) => (
            <li key={trace.name}>
              <Swatch trace={trace} />
              <span title={trace.name}>{trace.style.label}</span>
              <IconButton
                icon={Paintbrush}
                label={`Style ${trace.name}`}
                onClick={() => onEditStyle(escapeSignalName(trace.name))}
              />
              <IconButton
                icon={X}
                label={`Remove ${trace.name}`}
                onClick={() => workspace.edit((layout) => removeSignal(layout, panel.id, trace.name, names))}
              />
            </li>
          ))}
        {panel.signals
          .filter(isGlob)
          .slice(0, MAX_CHIPS)
          .map((glob) => (
            <li key={glob}>
              <span>All of {glob}</span>
              <IconButton icon={Paintbrush} label={`Style ${glob}`} onClick={() => onEditStyle(glob)} />
            </li>
          ))}
      </ul>
    </>
  );
}
