; The Kotlin grammar's wheel has no highlights query.

[(line_comment) (block_comment) (shebang)] @comment
[(string_literal) (multiline_string_literal) (character_literal)] @string
(escape_sequence) @escape
(interpolation) @embedded
[(number_literal) (float_literal)] @number
((identifier) @constant (#any-of? @constant "true" "false" "null"))
((identifier) @keyword (#any-of? @keyword "break" "continue"))
(user_type (identifier) @type)
(class_declaration name: (identifier) @type)
(object_declaration name: (identifier) @type)
(annotation "@" @attribute)
(function_declaration name: (identifier) @function)
(call_expression . (identifier) @function)
(call_expression . (navigation_expression (identifier) @function .))

[
  (class_modifier) (function_modifier) (inheritance_modifier) (member_modifier)
  (parameter_modifier) (platform_modifier) (property_modifier) (reification_modifier)
  (visibility_modifier)
  "as" "as?" "by" "catch" "class" "companion" "constructor" "do" "else" "finally" "for" "fun"
  "if" "import" "in" "!in" "init" "interface" "is" "!is" "object" "package" "return" "return@"
  "super" "this" "throw" "try" "typealias" "val" "var" "when" "where" "while"
] @keyword

[
  "=" "==" "!=" "===" "!==" "<=" ">=" "&&" "||" "!" "!!" "?:" "->" ".."
  "+" "-" "*" "/" "%" "+=" "-=" "++" "--"
] @operator
