import { ArrowDown, ArrowUp } from 'lucide-react';
import { useEffect, useMemo, useRef } from 'react';
import { formatNameList } from '../../analysis-runner/format-names';
import { useDialogGuard } from '../../ui/dialog-guard';
import { IconButton } from '../../ui/icon-button';
import type { StyleRule } from '../../workspace/schema';
import { useWorkspace } from '../../workspace/workspace';
import { findWinningRules, getRulePatterns, moveStyleRule, STYLE_FIELD_LABELS } from './style-rules';

const MAX_LISTED_WINNERS = 12;

interface RuleListProps {
  rules: readonly StyleRule[];
  /** The pattern that is being edited. */
  pattern: string;
  onSelect(pattern: string): void;
}

/** Returns a function that selects another rule, after confirmation if that discards a rejected entry. */
function useSelectRule({ pattern, onSelect }: RuleListProps): (pattern: string) => void {
  const guard = useDialogGuard();
  return (other) => other === pattern || guard.confirmDiscard(() => onSelect(other));
}

/** Scrolls `list` to its item at `index`. `scrollIntoView` would also scroll the dialog away from the focused field. */
function scrollToItem(list: HTMLElement, index: number): void {
  const item = list.children[index]?.getBoundingClientRect();
  const { top, bottom } = list.getBoundingClientRect();
  if (item) list.scrollTop += Math.min(0, item.top - top) || Math.max(0, item.bottom - bottom);
}

/** Lists the rules in order of precedence, with buttons that move the selected one. */
export function StyleRuleList(props: RuleListProps) {
  const { rules, pattern } = props;
  const selectRule = useSelectRule(props);
  const listRef = useRef<HTMLUListElement>(null);
  const workspace = useWorkspace();
  const patterns = getRulePatterns(rules);
  const index = patterns.indexOf(pattern);
  useEffect(() => scrollToItem(listRef.current!, index), [index]);
  const moveRule = (direction: 1 | -1) => workspace.edit((layout) => moveStyleRule(layout, pattern, direction));
  return (
    <div className="style-rules">
      <p className="hint">{rules.length > 0 ? 'Rules. A later one overrides the fields it sets.' : 'No rules yet.'}</p>
      {patterns.length > 1 && (
        <div className="style-rule-order">
          <IconButton icon={ArrowUp} label="Move the rule up" disabled={index <= 0} onClick={() => moveRule(-1)} />
          <IconButton
            icon={ArrowDown}
            label="Move the rule down"
            disabled={index < 0 || index === patterns.length - 1}
            onClick={() => moveRule(1)}
          />
        </div>
      )}
      <ul aria-label="Rules" ref={listRef}>
        {patterns.map((other) => (
          <li key={other}>
            <button
              type="button"
              className="button quiet"
              aria-pressed={other === pattern}
              onClick={() => selectRule(other)}
            >
              {other}
            </button>
          </li>
        ))}
      </ul>
    </div>
  );
}

/** Lists the fields of `names` that another rule than that of `pattern` determines. */
export function WinningRules(props: RuleListProps & { names: readonly string[] }) {
  const { rules, pattern, names } = props;
  const selectRule = useSelectRule(props);
  const winners = useMemo(
    () => findWinningRules(rules, names).filter((winner) => winner.pattern !== pattern),
    [rules, names, pattern],
  );
  const editedRule = rules.findLast((rule) => rule.pattern === pattern);
  if (winners.length === 0) return null;
  return (
    <ul className="style-winners" aria-label="Other rules that apply">
      {winners.slice(0, MAX_LISTED_WINNERS).map(({ field, pattern: winnerPattern, names: wonNames }) => {
        const isOverride = editedRule?.[field] !== undefined;
        return (
          <li key={`${field} ${winnerPattern}`} className={isOverride ? 'warning' : 'hint'}>
            {STYLE_FIELD_LABELS[field]} {isOverride ? 'is overridden by' : 'comes from'}{' '}
            <button type="button" onClick={() => selectRule(winnerPattern)}>
              {winnerPattern}
            </button>
            {wonNames.length < names.length && wonNames[0] !== winnerPattern && ` for ${formatNameList(wonNames)}`}
          </li>
        );
      })}
      {winners.length > MAX_LISTED_WINNERS && <li className="hint">and {winners.length - MAX_LISTED_WINNERS} more</li>}
    </ul>
  );
}
