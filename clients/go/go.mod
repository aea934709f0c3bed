module topolink-send

go 1.26
