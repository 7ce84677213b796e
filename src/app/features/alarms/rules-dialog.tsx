import { useState } from 'react';
import { useStore } from 'zustand';
import type { AlarmRule } from '../../../analysis/definitions';
import { createId } from '../../../util/random-id';
import {
  describeDefinitionStatus,
  hasDefinitionProblem,
  useEditorAnalysis,
  useUsableNames,
} from '../../analysis-runner/use-draft';
import { DefinitionList, replaceItem } from '../../ui/definition-list';
import { useDialogs } from '../../ui/dialog-store';
import { Modal } from '../../ui/modal';
import { useWorkspace } from '../../workspace/workspace';
import { RuleForm, type RuleTemplate } from './rule-form';

function describeLimits({ above, below }: RuleTemplate = {}): string {
  return [above !== undefined && `above ${above}`, below !== undefined && `below ${below}`]
    .filter(Boolean)
    .join(' or ');
}

function describeRule(rule: AlarmRule): string {
  if (rule.disabled) return 'Switched off';
  if (rule.kind === 'no-data') return `No ${rule.signal} for ${rule.seconds} s`;
  const criticalText = describeLimits(rule.critical);
  return `${rule.kind === 'limit' ? rule.signal : rule.expression} ${describeLimits(rule)}${criticalText && `, critical ${criticalText}`}`;
}

/** A different `key` resets the form. */
const createNewRule = (template?: RuleTemplate) => ({ key: createId(), template });

/** `template` has the initial fields of the new rule. */
export default function RulesDialog({ template }: { template?: RuleTemplate }) {
  const dialogs = useDialogs();
  const workspace = useWorkspace();
  const rules = useStore(workspace, ({ layout }) => layout.alarms);
  const [selectedId, setSelectedId] = useState<string>();
  const [newRule, setNewRule] = useState(() => createNewRule(template));
  const selectRule = (id: string | undefined, nextTemplate?: RuleTemplate) => {
    setSelectedId(id);
    setNewRule(createNewRule(nextTemplate));
  };
  const { analysis } = useEditorAnalysis();
  const names = useUsableNames();
  const savedRule = rules.find(({ id }) => id === selectedId);
  const items = rules.map((rule) => {
    const status = analysis.getRuleStatus(rule.id);
    const note = describeDefinitionStatus(status, names) || describeRule(rule);
    return { key: rule.id, name: rule.name, note, hasError: hasDefinitionProblem(status, names) };
  });
  const saveRule = (rule?: AlarmRule) => {
    workspace.edit((layout) => ({
      ...layout,
      alarms: replaceItem(layout.alarms, ({ id }) => id === savedRule?.id, rule),
    }));
    selectRule(rule?.id);
  };
  return (
    <Modal title="Alarm rules" isWide onClose={dialogs.close}>
      <DefinitionList noun="rule" items={items} selectedKey={selectedId} onSelect={selectRule}>
        <RuleForm
          key={selectedId ?? newRule.key}
          savedRule={savedRule}
          template={newRule.template}
          analysis={analysis}
          onDuplicate={(rule) => selectRule(undefined, { ...rule, name: `${rule.name.slice(0, 195)} copy` })}
          onChange={saveRule}
        />
      </DefinitionList>
    </Modal>
  );
}
