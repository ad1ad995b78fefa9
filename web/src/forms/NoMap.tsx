import { Callout } from "../ui/Callout";
import type { FormProblem } from "./contract";
import styles from "./fields.module.css";
import { Problems } from "./KeyField";

export function NoMap({ what, problems }: { what: string; problems?: readonly FormProblem[] }) {
  return (
    <div className={styles.fields}>
      <Callout tone="warn">
        This {what} is not a map of keys and values, so it has no form. Mend it in the YAML.
      </Callout>
      <Problems problems={problems} />
    </div>
  );
}
