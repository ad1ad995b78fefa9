import type { ReactNode } from "react";
import ReactMarkdown, { type Components } from "react-markdown";
import remarkGfm from "remark-gfm";

import styles from "./Markdown.module.css";

/** Parsing takes more than linear time on some texts, so a longer one is shown as it is. */
const LONGEST_PARSED = 50_000;

/** A link to an address that a step or a user gave. Any but the web's and mail's is only text. */
export function OutsideLink({ href, children }: { href: string | undefined; children: ReactNode }) {
  if (!/^(https?:\/\/|mailto:)/i.test(href ?? "")) return <span>{children}</span>;
  return (
    <a href={href} title={href} target="_blank" rel="noopener noreferrer">
      {children}
    </a>
  );
}

// A text's headings rank below the page's own.
const components: Components = {
  a: ({ href, children }) => <OutsideLink href={href}>{children}</OutsideLink>,
  img: ({ src, alt }) => <OutsideLink href={src}>[image{alt ? `: ${alt}` : ""}]</OutsideLink>,
  input: ({ checked }) => <span>{checked ? "☑" : "☐"}</span>,
  h1: "h3",
  h2: "h3",
  h3: "h4",
  h5: "h4",
  h6: "h4",
};

/** Raw HTML is shown as text, and an image as a link to it. */
export function Markdown({ text }: { text: string }) {
  if (text.length > LONGEST_PARSED) return <p className="wrapped">{text}</p>;
  return (
    <div className={styles.markdown}>
      <ReactMarkdown remarkPlugins={[remarkGfm]} components={components}>
        {text}
      </ReactMarkdown>
    </div>
  );
}
