import { Field } from "../ui/Field";
import { useRemembered } from "../ui/remembered";

const NAMELESS = "web";
export const LONGEST_REASON = 100_000;

/** Who is put on record for a decision or a message. */
export function useSignature(): string {
  return useRemembered("name", "")[0].trim() || NAMELESS;
}

export function NameField() {
  const [name, setName] = useRemembered("name", "");
  return (
    <Field label="Your name">
      <input
        autoComplete="name"
        maxLength={200}
        placeholder={NAMELESS}
        value={name}
        onChange={(event) => setName(event.target.value)}
      />
    </Field>
  );
}
