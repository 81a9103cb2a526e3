@echo off
rem Stands in for the launcher of Flume: flumetail takes the same arguments.
"%~dp0flumetail.exe" %*
exit /b %ERRORLEVEL%
