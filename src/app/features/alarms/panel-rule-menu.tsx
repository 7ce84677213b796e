import { useState } from 'react';
import { parseExactName } from '../../../protocol/glob';
import CommandMenu from '../../commands/command-menu';
import { useTraces } from '../../rendering/traces/use-traces';
import { useDialogs } from '../../ui/dialog-store';
import type { Panel } from '../../workspace/schema';
import { createPanelRuleTemplate } from './panel-rule';
import RulesDialog from './rules-dialog';

/** A wildcard that matches more signals than this is offered only as a whole. */
const MAX_LISTED_MATCHES = 12;

/** Asks which of the panel's signals a new rule is for, if it has several, and then opens the rule's form. */
export default function PanelRuleMenu({ panel, anchor }: { panel: Panel; anchor: HTMLElement }) {
  const dialogs = useDialogs();
  const names = new Set(useTraces(panel.signals, panel.vehicles).map(({ name }) => name));
  const patterns = panel.signals.map((pattern) => parseExactName(pattern) ?? pattern);
  // A signal that arrives later must not replace an open form with the menu.
  const [signals] = useState([...new Set([...patterns, ...(names.size <= MAX_LISTED_MATCHES ? names : [])])]);
  const renderDialog = (signal: string) => <RulesDialog template={createPanelRuleTemplate(panel, signal)} />;
  if (signals.length === 1) return renderDialog(signals[0]!);
  const commands = signals.map((signal) => ({
    id: `alarm on ${signal}`,
    label: `Alarm on ${signal}`,
    group: 'Add an alarm rule',
    run: () => dialogs.open(renderDialog(signal)),
  }));
  return <CommandMenu label="Add an alarm rule" anchor={anchor} commands={commands} />;
}
