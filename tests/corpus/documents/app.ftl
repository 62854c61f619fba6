# A comment
-brand = Open Box
    .gender = neuter
hello = Hello { $name }, this is { -brand }
save =
    .label = Save the file
    .accesskey = S
emails =
    { $count ->
        [one] One new message
       *[other] { NUMBER($count) } new messages
    }
long =
    First line
    second line
