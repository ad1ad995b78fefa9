import { Field } from "../ui/Field";

interface Props {
  text: string;
  hint: string;
  error: string | undefined;
  onChange: (text: string) => void;
}

export function BudgetField({ text, hint, error, onChange }: Props) {
  return (
    <Field label="Budget in dollars" note="optional" hint={hint} error={error}>
      <input inputMode="decimal" autoComplete="off" value={text} onChange={(event) => onChange(event.target.value)} />
    </Field>
  );
}
