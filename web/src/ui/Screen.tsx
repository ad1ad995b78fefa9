import { ChevronRight } from "lucide-react";
import { useEffect, type ReactNode } from "react";
import { Link } from "react-router";

import { classes } from "./classes";
import styles from "./Screen.module.css";

interface Props {
  title: string;
  /** The screens above this one. */
  trail?: { label: string; to: string }[];
  /** Beside the title, such as a status. */
  badges?: ReactNode;
  /** A line under the title. */
  about?: ReactNode;
  actions?: ReactNode;
  /** `narrow` is for reading and forms. `fills` takes the window's height, and its parts scroll by themselves. */
  layout?: "wide" | "narrow" | "fills";
  children: ReactNode;
}

export function Screen({ title, trail = [], badges, about, actions, layout = "wide", children }: Props) {
  useEffect(() => {
    document.title = `${title} · Stepwell`;
  }, [title]);
  return (
    <div className={classes(styles.screen, styles[layout])} data-fills={layout === "fills" || undefined}>
      <div className={styles.head}>
        <div className={styles.titles}>
          <div className={styles.title}>
            {trail.map(({ label, to }) => (
              <span key={to} className={styles.above}>
                <Link to={to}>{label}</Link>
                <ChevronRight aria-hidden />
              </span>
            ))}
            <h1>{title}</h1>
            {badges}
          </div>
          {about && <div className="soft">{about}</div>}
        </div>
        {actions && <div className="row">{actions}</div>}
      </div>
      {children}
    </div>
  );
}
