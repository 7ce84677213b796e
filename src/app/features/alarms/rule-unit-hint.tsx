import { useSelectedVehicleStyles } from '../../rendering/traces/signal-styles';
import { formatLimit, getSourceUnit } from '../../workspace/display-units';

interface RuleUnitHintProps {
  /** The signals that the rule matches. */
  names: readonly string[];
  limits: readonly (number | undefined)[];
}

/** Says which unit a rule's limits are in, if panels show its signal in another. */
export function RuleUnitHint({ names, limits }: RuleUnitHintProps) {
  const style = names.map(useSelectedVehicleStyles()).find(({ conversion }) => conversion);
  if (!style) return null;
  const unit = getSourceUnit(style);
  const equivalents = limits.flatMap((limit) =>
    limit === undefined ? [] : `${limit} ${unit} is ${formatLimit(style, limit)}`,
  );
  return (
    <p className="warning">
      Enter limits in {unit}, the signal's own unit. Panels show{' '}
      {[style.unit, equivalents.join(', ')].filter(Boolean).join(': ')}.
    </p>
  );
}
